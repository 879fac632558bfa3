// Stand-ins for what the sample uses of Unity. They keep what they are given, for SampleTests to read.
using System.Collections.Generic;

namespace UnityEngine
{
    public enum PrimitiveType { Capsule, Cube }

    public enum KeyCode { Space }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);

        public static Vector3 operator +(Vector3 a, Vector3 b) => new(a.x + b.x, a.y + b.y, a.z + b.z);
        public static Vector3 operator /(Vector3 a, float d) => new(a.x / d, a.y / d, a.z / d);
    }

    public class MonoBehaviour
    {
        public static void Destroy(GameObject target) => GameObject.Scene.Remove(target);
    }

    public sealed class Transform
    {
        public Vector3 position { get; set; }
        internal Transform? Watched { get; private set; }

        public void LookAt(Transform target) => Watched = target;
    }

    public sealed class GameObject
    {
        internal static readonly List<GameObject> Scene = new();

        public Transform transform { get; } = new();
        public bool activeSelf { get; private set; }

        public static GameObject CreatePrimitive(PrimitiveType type)
        {
            Scene.Add(new GameObject());
            return Scene[^1];
        }

        public void SetActive(bool value) => activeSelf = value;
    }

    public sealed class Camera
    {
        public static Camera main { get; } = new();
        public Transform transform { get; } = new();
    }

    public static class Input
    {
        internal static bool Up, Space;

        public static float GetAxisRaw(string axisName) => Up && axisName == "Vertical" ? 1 : 0;
        public static bool GetKeyDown(KeyCode key) => Space;
    }

    public static class PlayerPrefs
    {
        private static readonly Dictionary<string, string> Kept = new();

        public static string GetString(string key, string defaultValue) => Kept.GetValueOrDefault(key, defaultValue);
        public static void SetString(string key, string value) => Kept[key] = value;
    }

    public static class Debug
    {
        internal static readonly List<string> Lines = new();

        public static void Log(object message) => Lines.Add($"{message}");
        public static void LogError(object message) => throw new Worldd.Tests.Failure($"the sample says: {message}");
    }
}
