using System;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    internal static class GarbageTests
    {
        public static void AFrameAllocatesNothing()
        {
            using Script script = new Script().Until("the logout");
            Player player = script.Player;
            long sum = 0;
            void Frame()
            {
                script.Now += 1;
                player.Poll();
                player.Steer(Vec.FromMetres(Math.Sin(script.Now), 0, 1));
                player.Target(9);
                sum += ReadAll(player) + player.Self!.Value.Motion.At((long)player.Status.Clock).Position.X;
                True(player.TryGetComponent(0, "gear", out Gear gear) && gear.Name == "Zoë's <b>" && gear.LitRunes == 1, "the gear is decoded");
            }
            Frame();
            Equal(0, Allocated(() => { for (int i = 0; i < 500; i++) Frame(); }));
            True(sum != 0 && player.State == PlayerState.Playing, "the frames were a player's");
            True(Allocated(() => player.Schema.ToTree()) > 0, "the measure can see garbage");
        }

        internal static long Allocated(Action action)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            action();
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        /// <summary>Reads all that a game could in a frame.</summary>
        internal static long ReadAll(Player player)
        {
            long sum = player.Status.Zone.Length + player.Ground.CellSize + player.GetBalance("gold");
            foreach (Entity entity in player.Entities)
            {
                for (int i = 0; player.TryGetComponentAt(entity.Id, i, out string name, out Value value); i++) sum += name.Length + Read(value);
                if (player.TryGetCell(entity.Position, out Cell under)) sum += under.Height;
            }
            foreach (Holding holding in player.Holdings) sum += holding.Amount;
            foreach (Chunk chunk in player.Chunks)
            {
                foreach (Cell cell in player.GetCells(chunk.X, chunk.Z)) sum += cell.Tiles.Length;
            }
            return sum;
        }

        private static long Read(Value value)
        {
            switch (value.Kind)
            {
                case ValueKind.Bool: return value.GetBoolean() ? 1 : 0;
                case ValueKind.Text: return value.GetString().Length;
                case ValueKind.List or ValueKind.Struct:
                    long sum = 0;
                    foreach (Value part in value) sum += Read(part);
                    return sum;
                default: return (long)value.GetDouble();
            }
        }

        private struct Gear : IDecodable
        {
            public string Name;
            public int LitRunes;

            public void Decode(Value value)
            {
                Name = value.GetString("name");
                foreach (Value rune in value["runes"]) LitRunes += rune.GetBoolean("lit") ? 1 : 0;
            }
        }
    }
}
