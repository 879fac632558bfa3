// Stand-ins for what the sample uses of Godot. They keep what they are given, for SampleTests to read.
using System;
using System.Collections.Generic;
using System.IO;

namespace Godot
{
    [AttributeUsage(AttributeTargets.Property)]
    public sealed class ExportAttribute : Attribute { }

    public struct Vector3
    {
        public float X, Y, Z;

        public Vector3(float x, float y, float z) => (X, Y, Z) = (x, y, z);

        public static Vector3 operator +(Vector3 a, Vector3 b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
        public static Vector3 operator /(Vector3 a, float d) => new(a.X / d, a.Y / d, a.Z / d);
    }

    public class Node3D
    {
        internal static readonly List<Node3D> Scene = new();

        public Vector3 Position { get; set; }
        public bool Visible { get; set; }
        internal Vector3? Watched { get; private set; }

        public static bool IsInstanceValid(Node3D instance) => Scene.Contains(instance);
        public bool IsInsideTree() => Scene.Contains(this);
        public void AddChild(Node3D node) => Scene.Add(node);
        public void QueueFree() => Scene.Remove(this);
        public void LookAtFromPosition(Vector3 position, Vector3 target) => (Position, Watched) = (position, target);
        public virtual void _Ready() { }
        public virtual void _Process(double delta) { }
        public virtual void _ExitTree() { }
    }

    public class Camera3D : Node3D { }

    public class MeshInstance3D : Node3D
    {
        public Mesh? Mesh { get; set; }
    }

    public class Mesh { }

    public class CapsuleMesh : Mesh { }

    public class BoxMesh : Mesh { }

    public static class Input
    {
        internal static bool Up, Space;

        public static float GetAxis(string negativeAction, string positiveAction) => Up && negativeAction == "ui_up" ? -1 : 0;
        public static bool IsActionJustPressed(string action) => Space;
    }

    public static class OS
    {
        public static bool HasFeature(string tagName) => tagName == "editor";
        public static string GetExecutablePath() => Path.Combine(AppContext.BaseDirectory, "game");
    }

    public static class ProjectSettings
    {
        public static string GlobalizePath(string path) => path.Replace("res://", AppContext.BaseDirectory).Replace("user://", Path.GetTempPath());
    }

    public static class GD
    {
        internal static readonly List<string> Lines = new();

        public static void Print(string what) => Lines.Add(what);
        public static void PushError(string message) => throw new Worldd.Tests.Failure($"the sample says: {message}");
    }
}
