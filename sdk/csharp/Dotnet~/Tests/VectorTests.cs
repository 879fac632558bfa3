using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    /// <summary>The golden vectors. Their codes and samples are parts of packets, which only the C library's own tests can reach singly.</summary>
    internal static class VectorTests
    {
        public static void Motions()
        {
            True(Script.Vectors["motions"].Parts.Count > 0, "there are motions");
            foreach (JsonTree vector in Script.Vectors["motions"].Parts)
            {
                foreach (JsonTree at in vector["at"].Parts)
                {
                    Equal((VecOf(at["position"]), VecOf(at["velocity"])), MotionOf(vector["motion"]).At(at.GetInt64("time")));
                }
            }
        }

        public static void Tickets()
        {
            foreach (string text in new[] { Script.Ticket, $"\ufeff\"{Script.Ticket}\"\r\n" })
            {
                using var wire = new Script();
                using var player = new Player(text, new PlayerOptions { Transport = wire });
                player.Poll();
                Equal(Script.Session.GetString("udp") + " " + Script.Session.GetString("websocket"), wire.Address);
            }
            foreach (string text in new[] { "", "wd2.AA", Script.Ticket[..^9], Script.Ticket + "é" }) Fails(ErrorCode.BadTicket, () => new Player(text).Dispose());
        }

        public static void Session()
        {
            using var script = new Script();
            Player player = script.Player;
            var events = new List<string>();
            player.Notice += notice => events.Add(Spell(new JsonTree { ["notice"] = notice.Name, ["value"] = Walk(notice.Value) }));
            player.Ended += why => events.Add(Spell(new JsonTree { ["closed"] = why.Code, ["message"] = why.Message, ["retry"] = false }));
            while (script.Next != null)
            {
                (long missed, bool answered) = (player.Status.MissedNotices, script.Purchase?.IsCompleted == true);
                JsonTree step = script.Step(), then = step["then"];
                string what = step.GetString("what");
                if (then.Kind == ValueKind.Null)
                {
                    if (step["plaintext"].Kind == ValueKind.Null) Equal(step.GetString("packet"), script.LastSent, what);
                    continue;
                }
                if (player.Status.MissedNotices > missed) events.Add(Spell(new JsonTree { ["missed"] = player.Status.MissedNotices - missed }));
                if (!answered && script.Purchase?.IsCompleted == true)
                {
                    events.Add(Spell(new JsonTree { ["answer"] = 1, ["json"] = new JsonTree { ["value"] = script.Purchase.Result }.ToString() }));
                }
                Equal(string.Join(",", then["events"].Parts.Select(Spell)), string.Join(",", events), what);
                events.Clear();
                Equal((then.GetInt64("tick"), then.GetString("zone")), (player.Status.Tick, player.Status.Zone), what);
                Equal(Spell(then["holdings"]), Spell(JsonTree.List(player.Holdings.ToArray().Select(Show))), what);
                Equal(Spell(then["chunks"]), Spell(JsonTree.List(player.Chunks.ToArray().Select(chunk => Show(player, chunk)))), what);
                Equal(then["entities"].Parts.Count, player.Entities.Length, what);
                for (int i = 0; i < player.Entities.Length; i++) Compare(player, player.Entities[i], then["entities"].Parts[i], then["body"], what);
            }
            True(script.Logout!.Result && !player.Poll(), "the logout is confirmed");
        }

        public static void Deployments()
        {
            using var script = new Script(member: "deployment_steps");
            Player player = script.Player;
            var events = new List<JsonTree>();
            player.Notice += notice => events.Add(new() { ["notice"] = notice.Name, ["value"] = Walk(notice.Value) });
            player.Deployed += what => events.Add(new()
            {
                ["deployment"] = new JsonTree { ["schema"] = what.SchemaChanged, ["map"] = what.MapChanged },
            });
            while (script.Next != null)
            {
                JsonTree step = script.Step(), then = step["then"];
                string what = step.GetString("what");
                if (then.Kind == ValueKind.Null) continue;
                Equal(Spell(then["events"]), Spell(JsonTree.List(events)), what);
                events.Clear();
                Equal(then["entities"].Parts.Count, player.Entities.Length, what);
                for (int i = 0; i < player.Entities.Length; i++)
                {
                    Compare(player, player.Entities[i], then["entities"].Parts[i], then["body"], what);
                }
            }
            Equal(10L, player.Status.TickRate);
        }

        private static void Compare(Player player, Entity entity, JsonTree want, JsonTree body, string what)
        {
            Equal((want.GetInt64("id"), want.GetInt64("parent"), want.GetBoolean("player")), (entity.Id, entity.Parent, entity.IsPlayer), what);
            var components = new JsonTree();
            for (int i = 0; player.TryGetComponentAt(entity.Id, i, out string name, out Value value); i++)
            {
                components[name] = Walk(value);
                Equal(Spell(want["components"][name]), Spell(value.ToTree()), what);
            }
            Equal(Spell(want["components"]), Spell(components), what);
            JsonTree track = (entity.IsSelf ? body : want)["track"];
            Equal(!entity.IsSelf && track.Kind == ValueKind.Null, entity.IsAway, what);
            if (track.Kind != ValueKind.Null) Equal(MotionOf(track["motion"]), entity.Motion, what);
        }

        private static JsonTree Walk(Value value)
        {
            switch (value.Kind)
            {
                case ValueKind.Bool: return value.GetBoolean();
                case ValueKind.Int: return value.GetInt64();
                case ValueKind.UInt: return value.GetUInt64();
                case ValueKind.Float: return value.GetDouble();
                case ValueKind.Text: return value.GetString();
                case ValueKind.List:
                    var elements = new List<JsonTree>();
                    foreach (Value element in value) elements.Add(Walk(element));
                    return JsonTree.List(elements);
                default:
                    var fields = new JsonTree();
                    for (int i = 0; i < value.Count; i++) fields[value.NameAt(i)] = Walk(value[i]);
                    return fields;
            }
        }

        private static JsonTree Show(Holding h) => new()
        {
            ["container"] = h.Container,
            ["currency"] = h.Type == HoldingType.Balance ? h.Name : "",
            ["kind"] = h.Type == HoldingType.Item ? h.Name : "",
            ["attrs"] = h.Type == HoldingType.Item ? h.Attrs.ToString() : "",
            ["amount"] = h.Amount,
            ["item"] = h.Item,
            ["slot"] = h.Slot,
            ["version"] = h.Version,
        };

        private static JsonTree Show(Player player, Chunk chunk)
        {
            JsonTree[] cells = player.GetCells(chunk.X, chunk.Z).ToArray().Select(Show).ToArray();
            var runs = new JsonTree();
            for (int i = 0; i < cells.Length; i++)
            {
                if (i == 0 || Spell(cells[i]) != Spell(cells[i - 1])) runs[i.ToString(CultureInfo.InvariantCulture)] = cells[i];
            }
            Equal(chunk.Side * chunk.Side, cells.Length);
            return new JsonTree { ["x"] = chunk.X, ["z"] = chunk.Z, ["count"] = cells.Length, ["cells"] = runs };
        }

        private static JsonTree Show(Cell cell) => new()
        {
            ["kind"] = cell.Kind,
            ["height"] = cell.Height,
            ["wall"] = cell.IsWall,
            ["edited"] = cell.IsEdited,
            ["built"] = cell.IsBuilt,
            ["tiles"] = JsonTree.List(cell.Tiles.ToArray().Select(tile => new JsonTree { ["id"] = tile.Id, ["layer"] = tile.Layer })),
        };

        // Members are sorted, and an integer is spelled as text, as the vectors have those of 64 bits.
        private static string Spell(JsonTree json) => json.Kind switch
        {
            ValueKind.Int => $"\"{json}\"",
            ValueKind.List => $"[{string.Join(",", json.Parts.Select(Spell))}]",
            ValueKind.Struct => $"{{{string.Join(",", json.Names.OrderBy(name => name, StringComparer.Ordinal).Select(name => name + ":" + Spell(json[name])))}}}",
            _ => json.ToString(),
        };

        private static Vec VecOf(JsonTree v) => new(v.GetInt32("0"), v.GetInt32("1"), v.GetInt32("2"));

        private static EntityMotion MotionOf(JsonTree m) =>
            new(VecOf(m["position"]), VecOf(m["velocity"]), VecOf(m["acceleration"]), m.GetInt32("ramp"), m.GetInt32("for"), m.GetInt64("start"));
    }
}
