using System;
using System.Runtime.InteropServices;

// The structs of worldd.h that hold pointers. The others are public as they are.
namespace Worldd.Native
{
    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct RawConfig
    {
        public nuint Size;
        public byte* Ticket;
        public long Assets;
        public int Delay, RetryFor;
        public IntPtr User, Open, Send, Receive, Close, Clock, Random;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct RawError
    {
        public byte* Code, Message, GameCode;
        public long Have, Need;
        public fixed long Reserved[2];
    }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct RawStatus
    {
        public PlayerState State;
        public int Reconnects;
        public byte* Account, Character, Zone, Node;
        public long Entity, Tick, TickRate;
        public double Clock, RoundTrip;
        public long Holdings, MissedNotices, BytesIn, BytesOut;
        public RawError Error;
        public fixed long Reserved[8];
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct RawValue
    {
        public ulong A, B, C, D;
    }

    internal enum EventType { Joined = 1, Lost, Ended, Answer, Notice, Result, ViewChanged, ViewEnded, Deployed }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct RawEvent
    {
        public EventType Type;
        public long Number;
        public byte* Name;
        public RawValue Value;
        public RawError Error;
        public fixed long Reserved[4];
    }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct RawView
    {
        public long Revision, Count, Rank;
        public nuint Rows;
        public fixed long Reserved[4];
    }

    internal enum EntityEventType { Entered = 1, Left, Set, Removed }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct RawEntityEvent
    {
        public EntityEventType Type;
        public long Entity;
        public byte* Name;
        public RawValue Value;
        public fixed long Reserved[4];
    }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct RawHolding
    {
        public HoldingType Type;
        public byte* Container, Name, Slot;
        public long Amount, Item, Version;
        public RawValue Attrs;
        public fixed long Reserved[4];
    }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct RawGround
    {
        public int CellSize, Complete;
        public long Revision;
        public RawValue Legend;
        public fixed long Reserved[4];
    }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct RawCell
    {
        public byte* Kind;
        public int Height, Flags;
        public CellTile* Tiles;
        public nuint TileCount;
        public fixed long Reserved[2];
    }
}
