using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Security.Cryptography;

namespace Worldd.Native
{
    /// <summary>IL2CPP knows this by its name. Having it here keeps the assembly free of UnityEngine.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) => Type = type;

        public Type Type { get; }
    }

    /// <summary>The callbacks of the C library. They are static, as IL2CPP needs, and no exception leaves them.</summary>
    internal sealed unsafe class Hooks
    {
        // The fields keep the delegates alive for as long as native code may have their pointers.
        private static readonly OpenCallback OpenDelegate = Open;
        private static readonly PacketCallback SendDelegate = Send, ReceiveDelegate = Receive;
        private static readonly CloseCallback CloseDelegate = Close;
        private static readonly ClockCallback ClockDelegate = Clock;
        private static readonly RandomCallback RandomDelegate = Random;

        private readonly ITransport? transport;
        private readonly Func<double>? clock;
        private readonly RandomFiller? random;
        private readonly List<Exception> faults = new List<Exception>();
        private double lastTime;

        public Hooks(PlayerOptions options) => (transport, clock, random) = (options.Transport, options.Clock, options.Random);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)] private delegate int OpenCallback(IntPtr user, IntPtr udp, IntPtr websocket, int round);
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)] private delegate int PacketCallback(IntPtr user, IntPtr packet, nuint size);
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)] private delegate void CloseCallback(IntPtr user);
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)] private delegate double ClockCallback(IntPtr user);
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)] private delegate void RandomCallback(IntPtr user, IntPtr bytes, nuint size);

        public void Install(ref RawConfig config)
        {
            if (transport != null)
            {
                config.Open = Marshal.GetFunctionPointerForDelegate(OpenDelegate);
                config.Send = Marshal.GetFunctionPointerForDelegate(SendDelegate);
                config.Receive = Marshal.GetFunctionPointerForDelegate(ReceiveDelegate);
                config.Close = Marshal.GetFunctionPointerForDelegate(CloseDelegate);
            }
            if (clock != null) config.Clock = Marshal.GetFunctionPointerForDelegate(ClockDelegate);
            if (random != null) config.Random = Marshal.GetFunctionPointerForDelegate(RandomDelegate);
        }

        /// <summary>Hands over what the game's own callbacks have thrown.</summary>
        public void MoveFaults(List<Exception> to)
        {
            foreach (Exception fault in faults) to.Add(fault);
            faults.Clear();
        }

        // The handle is weak, so it is null while a player that was never disposed is finalised.
        private static Hooks? Of(IntPtr user) => (Hooks?)GCHandle.FromIntPtr(user).Target;

        private static int Fail(IntPtr user, Exception e)
        {
            Of(user)?.faults.Add(e);
            return -1;
        }

        [MonoPInvokeCallback(typeof(OpenCallback))]
        private static int Open(IntPtr user, IntPtr udp, IntPtr websocket, int round)
        {
            try { return Of(user)!.transport!.Open(Marshal.PtrToStringUTF8(udp) ?? "", Marshal.PtrToStringUTF8(websocket) ?? "", round) ? 0 : -1; }
            catch (Exception e) { return Fail(user, e); }
        }

        [MonoPInvokeCallback(typeof(PacketCallback))]
        private static int Send(IntPtr user, IntPtr packet, nuint size)
        {
            try { return Of(user)!.transport!.Send(new ReadOnlySpan<byte>((void*)packet, (int)size)) ? 0 : -1; }
            catch (Exception e) { return Fail(user, e); }
        }

        [MonoPInvokeCallback(typeof(PacketCallback))]
        private static int Receive(IntPtr user, IntPtr packet, nuint capacity)
        {
            try
            {
                int size = Of(user)!.transport!.Receive(new Span<byte>((void*)packet, (int)capacity));
                return size <= (int)capacity ? size : throw new WorlddException(ErrorCode.InvalidArgument, "the transport has received more than its buffer holds");
            }
            catch (Exception e) { return Fail(user, e); }
        }

        [MonoPInvokeCallback(typeof(CloseCallback))]
        private static void Close(IntPtr user)
        {
            try { Of(user)?.transport!.Close(); }
            catch (Exception e) { Fail(user, e); }
        }

        [MonoPInvokeCallback(typeof(ClockCallback))]
        private static double Clock(IntPtr user)
        {
            if (Of(user) is not Hooks hooks) return 0;
            try { hooks.lastTime = hooks.clock!(); }
            catch (Exception e) { Fail(user, e); }
            return hooks.lastTime;
        }

        [MonoPInvokeCallback(typeof(RandomCallback))]
        private static void Random(IntPtr user, IntPtr bytes, nuint size)
        {
            var span = new Span<byte>((void*)bytes, (int)size);
            try { Of(user)!.random!(span); }
            catch (Exception e)
            {
                Fail(user, e);
                RandomNumberGenerator.Fill(span); // they become keys all the same
            }
        }
    }
}
