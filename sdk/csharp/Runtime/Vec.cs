using System;
using System.Runtime.InteropServices;

namespace Worldd
{
    /// <summary>A point or a direction, in millimetres. Y is up.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Vec : IEquatable<Vec>
    {
        public const int Metre = 1000;

        private readonly int x, y, z;

        public Vec(int x, int y, int z) => (this.x, this.y, this.z) = (x, y, z);

        public int X => x;
        public int Y => y;
        public int Z => z;

        /// <summary>Rounds to millimetres. NaN gives 0, and what does not fit gives the nearest that does.</summary>
        public static Vec FromMetres(double x, double y, double z) => new Vec(Round(x), Round(y), Round(z));

        public static Vec operator +(Vec a, Vec b) => new Vec(a.x + b.x, a.y + b.y, a.z + b.z);
        public static Vec operator -(Vec a, Vec b) => new Vec(a.x - b.x, a.y - b.y, a.z - b.z);
        public static bool operator ==(Vec a, Vec b) => a.Equals(b);
        public static bool operator !=(Vec a, Vec b) => !a.Equals(b);

        public double Length => Math.Sqrt((double)x * x + (double)y * y + (double)z * z);

        public bool Equals(Vec other) => x == other.x && y == other.y && z == other.z;
        public override bool Equals(object? obj) => obj is Vec other && Equals(other);
        public override int GetHashCode() => HashCode.Combine(x, y, z);
        public override string ToString() => FormattableString.Invariant($"({x}, {y}, {z})");

        private static int Round(double metres) => double.IsNaN(metres) ? 0 : (int)Math.Clamp(Math.Round(metres * Metre), -int.MaxValue, int.MaxValue);
    }
}
