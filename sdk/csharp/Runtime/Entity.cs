using System;
using System.Runtime.InteropServices;
using Worldd.Native;

namespace Worldd
{
    /// <summary>An entity as it is to be drawn: the player's own is predicted, and the others are interpolated.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Entity
    {
        private readonly long id, parent, revision;
        private readonly int flags;
        private readonly Vec position, velocity, facing;
        private readonly EntityMotion motion;
        private readonly long reserved0, reserved1, reserved2, reserved3;

        public long Id => id;
        public long Parent => parent;

        /// <summary>Differs whenever its components may.</summary>
        public long Revision => revision;

        public bool IsPlayer => (flags & 1) != 0;
        public bool IsSelf => (flags & 2) != 0;

        /// <summary>A member of the player's groups that is out of sight, and has no place.</summary>
        public bool IsAway => (flags & 4) != 0;

        public Vec Position => position;

        /// <summary>By the second.</summary>
        public Vec Velocity => velocity;

        public Vec Facing => facing;

        /// <summary>The last that the server has given, with no prediction, delay or smoothing.</summary>
        public EntityMotion Motion => motion;
    }

    /// <summary>Gives a position at every time of the game's clock, in milliseconds.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct EntityMotion
    {
        private readonly Vec position, velocity, acceleration;
        private readonly int ramp, duration;
        private readonly long start;

        public EntityMotion(Vec position, Vec velocity, Vec acceleration, int ramp, int duration, long start) =>
            (this.position, this.velocity, this.acceleration, this.ramp, this.duration, this.start) = (position, velocity, acceleration, ramp, duration, start);

        public Vec Position => position;
        public Vec Velocity => velocity;
        public Vec Acceleration => acceleration;

        /// <summary>How long it accelerates.</summary>
        public int Ramp => ramp;

        /// <summary>How long it moves, or 0 for ever.</summary>
        public int Duration => duration;

        public long Start => start;

        /// <summary>A time before the start counts as the start.</summary>
        public unsafe (Vec Position, Vec Velocity) At(long time)
        {
            EntityMotion copy = this;
            Vec there, moving;
            try
            {
                Library.Check(Library.worldd_motion_at(&copy, time, &there, &moving));
            }
            catch (Exception e) when (Library.IsMissing(e))
            {
                throw Library.Missing(e);
            }
            return (there, moving);
        }
    }
}
