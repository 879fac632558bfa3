using System;
using System.Runtime.InteropServices;
using Worldd.Native;

namespace Worldd
{
    public readonly struct Ground
    {
        internal Ground(Core core, in RawGround raw) => (CellSize, IsComplete, Legend) = (raw.CellSize, raw.Complete != 0, new Value(core, raw.Legend));

        public int CellSize { get; }

        /// <summary>Whether all around where the player arrived has come.</summary>
        public bool IsComplete { get; }

        /// <summary>The names of the map's layers and tilesets, or a null value with no map.</summary>
        public Value Legend { get; }
    }

    /// <summary>It has the cells from 16 * X and 16 * Z on. Ground that is flat and bare has no chunk.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Chunk
    {
        private readonly int x, z, side;
        private readonly long revision, reserved;

        public int X => x;
        public int Z => z;

        /// <summary>16; or 4 for one that is far away, and has a cell for each four by four.</summary>
        public int Side => side;

        /// <summary>Differs whenever its cells may.</summary>
        public long Revision => revision;
    }

    /// <summary>One of the map's tiles, in a layer of the legend.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct CellTile
    {
        private readonly uint layer, id;

        public uint Layer => layer;

        /// <summary>Tiled's global id, with the flags that flip it.</summary>
        public uint Id => id;
    }

    /// <summary>A square of the ground. It may be kept.</summary>
    public readonly struct Cell
    {
        private readonly int flags;
        private readonly CellTile[] tiles;

        internal Cell(string kind, int height, int flags, CellTile[] tiles) => (Kind, Height, this.flags, this.tiles) = (kind, height, flags, tiles);

        public string Kind { get; }
        public int Height { get; }
        public bool IsWall => (flags & 1) != 0;

        /// <summary>This and <see cref="IsBuilt"/> mark a cell whose kind is the game's, and is drawn over its tiles.</summary>
        public bool IsEdited => (flags & 2) != 0;

        public bool IsBuilt => (flags & 4) != 0;
        public ReadOnlySpan<CellTile> Tiles => tiles;
    }
}
