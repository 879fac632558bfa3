using System;
using System.Globalization;

namespace Worldd.Service
{
    /// <summary>Makes the keys of transactions.</summary>
    internal static class Keys
    {
        // A dated key spells its Unix seconds with exactly ten digits.
        private const long MaxSeconds = 9_999_999_999;

        /// <summary>Makes a key that the world may forget once it is older than the world's key_days.</summary>
        public static string Dated(long unixSeconds) =>
            "dk1_" + Math.Clamp(unixSeconds, 0, MaxSeconds).ToString("D10", CultureInfo.InvariantCulture) + "_" + Undated();

        /// <summary>Makes a key that the world remembers for ever, and never refuses for its date.</summary>
        public static string Undated() => Guid.NewGuid().ToString("N");
    }
}
