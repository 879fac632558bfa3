using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Threading;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    /// <summary>Runs the engines' samples against a real server, with stand-ins for the engines.</summary>
    internal static class SampleTests
    {
        public static void UnityWalksNorthAndGreets()
        {
            var view = new Samples.ForUnity.WorlddView { Server = Live.Servers[0] };
            void Send(string message) => view.GetType().GetMethod(message, BindingFlags.NonPublic | BindingFlags.Instance)!.Invoke(view, null);
            using var loop = new MainThread(() => Send("Update"));
            Send("Start");
            loop.Play(() => UnityEngine.Camera.main.transform.Watched?.position.z, (up, space) => (UnityEngine.Input.Up, UnityEngine.Input.Space) = (up, space), UnityEngine.Debug.Lines);
            Send("OnDestroy");
            Equal(0, UnityEngine.GameObject.Scene.Count);
        }

        public static void GodotWalksNorthAndGreets()
        {
            var view = new Samples.ForGodot.WorlddView { Server = Live.Servers[0] };
            using var loop = new MainThread(() => view._Process(0.005));
            Godot.Node3D.Scene.Add(view);
            view._Ready();
            loop.Play(() => -Godot.Node3D.Scene.OfType<Godot.Camera3D>().Single().Watched?.Z, (up, space) => (Godot.Input.Up, Godot.Input.Space) = (up, space), Godot.GD.Lines);
            view._ExitTree();
        }

        /// <summary>As in both engines, what was awaited goes on between frames.</summary>
        private sealed class MainThread : SynchronizationContext, IDisposable
        {
            private readonly ConcurrentQueue<Action> posted = new();
            private readonly Action update;

            public MainThread(Action update)
            {
                this.update = update;
                SetSynchronizationContext(this);
            }

            public override void Post(SendOrPostCallback d, object? state) => posted.Enqueue(() => d(state));

            public void Dispose() => SetSynchronizationContext(null);

            public void Play(Func<float?> north, Action<bool, bool> press, List<string> lines)
            {
                Live.Until("the camera follows the player", () => Math.Abs(north() ?? 0) > 0, Frame);
                float start = north()!.Value;
                press(true, false);
                Live.Until("it has walked north", () => north() > start + 1, Frame);
                press(false, true);
                Frame();
                press(false, false);
                Live.Until("it hears its greeting", () => lines.Any(line => line.Contains(": Hello from")), Frame);
            }

            private void Frame()
            {
                while (posted.TryDequeue(out Action? action)) action();
                update();
            }
        }
    }
}
