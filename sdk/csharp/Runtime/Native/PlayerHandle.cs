using System;
using System.Runtime.InteropServices;

namespace Worldd.Native
{
    /// <summary>Owns a worldd_player, and the handle by which its callbacks find their hooks.</summary>
    internal sealed unsafe class PlayerHandle : SafeHandle
    {
        private GCHandle user;

        public PlayerHandle(RawConfig config, Hooks hooks) : base(IntPtr.Zero, true)
        {
            hooks.Install(ref config);
            user = GCHandle.Alloc(hooks, GCHandleType.Weak);
            config.User = GCHandle.ToIntPtr(user);
            IntPtr player = IntPtr.Zero;
            try
            {
                Library.Check(Library.worldd_create(&config, &player));
                SetHandle(player);
            }
            catch (Exception e) when (Library.IsMissing(e))
            {
                throw Library.Missing(e);
            }
            finally
            {
                if (player == IntPtr.Zero) user.Free();
            }
        }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            IntPtr player = handle;
            int result = Library.worldd_destroy(&player);
            user.Free();
            return result == 0;
        }
    }
}
