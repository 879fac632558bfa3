#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;
using Godot;

namespace Worldd.Samples.ForGodot
{
    /// <summary>Joins the stock game as a guest, and draws what it sees. Attach it to a Node3D. The arrows walk, and Space greets.</summary>
    public partial class WorlddView : Node3D
    {
        private readonly Dictionary<long, MeshInstance3D> bodies = new();
        private Camera3D camera = null!;
        private Player? player;

        // Godot may load assemblies from memory, and .NET then does not look beside them for the C library.
        static WorlddView() => NativeLibrary.SetDllImportResolver(typeof(Player).Assembly, (name, _, _) =>
        {
            string file = OperatingSystem.IsWindows() ? $"{name}.dll" : OperatingSystem.IsMacOS() ? $"lib{name}.dylib" : $"lib{name}.so";
            string folder = OS.HasFeature("editor") ? ProjectSettings.GlobalizePath("res://") : Path.GetDirectoryName(OS.GetExecutablePath())!;
            return NativeLibrary.TryLoad(Path.Combine(folder, file), out IntPtr library) ? library : IntPtr.Zero;
        });

        [Export] public string Server { get; set; } = "http://127.0.0.1:7700";

        public override async void _Ready()
        {
            AddChild(camera = new Camera3D());
            string path = ProjectSettings.GlobalizePath("user://worldd.secret");
            if (!File.Exists(path)) File.WriteAllText(path, Guest.NewSecret());
            try
            {
                string ticket = await Guest.GetTicketAsync(Server, File.ReadAllText(path));
                if (IsInstanceValid(this) && IsInsideTree()) Join(ticket); // it may have left meanwhile
            }
            catch (WorlddException e)
            {
                GD.PushError(e.Message);
            }
        }

        public override void _Process(double delta)
        {
            if (player == null || !player.Poll()) return;
            Vec way = Vec.FromMetres(Input.GetAxis("ui_left", "ui_right"), 0, Input.GetAxis("ui_up", "ui_down"));
            player.Steer(way, facing: way);
            if (Input.IsActionJustPressed("ui_accept")) Greet(player);
            foreach (Entity entity in player.Entities)
            {
                MeshInstance3D body = bodies[entity.Id];
                bool dead = player.TryGetComponent(entity.Id, "vitals", out Value vitals) && vitals.GetInt32("health") == 0;
                body.Visible = !entity.IsAway && !dead;
                body.Position = new Vector3(entity.Position.X, entity.Position.Y, entity.Position.Z) / Vec.Metre;
                if (entity.IsSelf) camera.LookAtFromPosition(body.Position + new Vector3(0, 15, 10), body.Position);
            }
        }

        public override void _ExitTree() => player?.Dispose();

        private static async void Greet(Player player)
        {
            try
            {
                await player.CallAsync("chat.send", new JsonTree { ["channel"] = "say", ["text"] = "Hello from Godot" });
            }
            catch (WorlddException e)
            {
                GD.PushError(e.Message);
            }
        }

        private void Join(string ticket)
        {
            player = new Player(ticket);
            player.EntityEntered += e => AddChild(bodies[e.Id] = new MeshInstance3D { Mesh = e.IsPlayer ? new CapsuleMesh() : new BoxMesh() });
            player.EntityLeft += e =>
            {
                if (bodies.Remove(e.Id, out MeshInstance3D? body)) body.QueueFree();
            };
            player.Notice += notice =>
            {
                if (notice.Name == "chat.line") GD.Print(notice.Value.GetString("from") + ": " + notice.Value.GetString("text"));
            };
            player.Ended += why => GD.PushError(why.Message);
        }
    }
}
