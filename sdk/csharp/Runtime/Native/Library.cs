using System;
using System.Runtime.InteropServices;

namespace Worldd.Native
{
    /// <summary>The functions of worldd.h. Every argument is blittable, so no call is marshalled or allocates.</summary>
    internal static unsafe class Library
    {
#if (UNITY_IOS || UNITY_TVOS || UNITY_VISIONOS) && !UNITY_EDITOR
        private const string Name = "__Internal";
#else
        private const string Name = "worldd";
#endif
        public const int NotReady = -8, Ended = -9, NotFound = -10, WrongType = -11, NoRoom = -13;

        private const CallingConvention Cdecl = CallingConvention.Cdecl;

        // By the negative of a result.
        private static readonly string[] Codes =
        {
            "", ErrorCode.NullArgument, ErrorCode.InvalidArgument, ErrorCode.BadTicket, ErrorCode.BadText, ErrorCode.BadJson,
            ErrorCode.TooLarge, ErrorCode.Busy, ErrorCode.NotReady, ErrorCode.Ended, ErrorCode.NotFound, ErrorCode.WrongType,
            ErrorCode.Stale, ErrorCode.TooLarge, ErrorCode.Reentered, ErrorCode.NoMemory,
        };

        public static WorlddException Failure(int result, string? subject = null)
        {
            string message = Marshal.PtrToStringUTF8(worldd_message(result));
            return new WorlddException(-result < Codes.Length ? Codes[-result] : ErrorCode.SystemFailed, subject == null ? message : $"\"{subject}\": {message}");
        }

        public static void Check(int result, string? subject = null)
        {
            if (result < 0) throw Failure(result, subject);
        }

        /// <summary>Is false for what is not there, or not yet.</summary>
        public static bool Found(int result, string? subject = null)
        {
            if (result is NotFound or NotReady) return false;
            Check(result, subject);
            return true;
        }

        public static bool IsMissing(Exception e) => e is DllNotFoundException or EntryPointNotFoundException or BadImageFormatException;

        public static WorlddException Outdated(Exception cause) => new WorlddException(
            ErrorCode.NoLibrary, "the native library \"worldd\" is older than this package: build it again from the same release", cause);

        public static WorlddException Missing(Exception cause) => new WorlddException(
            ErrorCode.NoLibrary, "the native library \"worldd\" cannot be loaded: build it for this platform, and put it beside the program or among Unity's plugins", cause);

        [DllImport(Name, CallingConvention = Cdecl)] public static extern IntPtr worldd_message(int result);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_create(RawConfig* config, IntPtr* player);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_destroy(IntPtr* player);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_poll(IntPtr player);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_log_out(IntPtr player);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_get_status(IntPtr player, RawStatus* status);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_value_type(IntPtr player, RawValue* value, int* type);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_value_get(IntPtr player, RawValue* value, byte* path, RawValue* part);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_value_count(IntPtr player, RawValue* value, byte* path, nuint* count);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_value_at(IntPtr player, RawValue* value, nuint index, RawValue* name, RawValue* part);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_value_bool(IntPtr player, RawValue* value, byte* path, int* flag);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_value_int(IntPtr player, RawValue* value, byte* path, long* number);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_value_uint(IntPtr player, RawValue* value, byte* path, ulong* number);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_value_float(IntPtr player, RawValue* value, byte* path, double* number);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_value_text(IntPtr player, RawValue* value, byte* path, byte* buffer, nuint capacity, nuint* size);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_value_json(IntPtr player, RawValue* value, byte* path, byte* buffer, nuint capacity, nuint* size);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_schema(IntPtr player, RawValue* schema);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_call(IntPtr player, byte* command, byte* args, long* number);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_query(IntPtr player, byte* query, byte* args, long* number);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_subscribe(IntPtr player, byte* view, byte* args, long* number);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_unsubscribe(IntPtr player, long number);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_get_view(IntPtr player, long number, RawView* view);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_view_row(IntPtr player, long number, nuint index, RawValue* row);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_next_event(IntPtr player, RawEvent* next);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_next_entity_event(IntPtr player, RawEntityEvent* next);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_motion_at(EntityMotion* motion, long time, Vec* position, Vec* velocity);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_entities(IntPtr player, Entity* entities, nuint capacity, nuint* count);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_get_entity(IntPtr player, long id, Entity* entity);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_component(IntPtr player, long id, byte* name, RawValue* value);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_component_at(IntPtr player, long id, nuint index, byte** name, RawValue* value);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_steer(IntPtr player, Vec* direction, Vec* facing);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_target(IntPtr player, long id);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_holdings(IntPtr player, RawHolding* holdings, nuint capacity, nuint* count);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_get_ground(IntPtr player, RawGround* ground);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_chunks(IntPtr player, Chunk* chunks, nuint capacity, nuint* count);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_cells(IntPtr player, int x, int z, RawCell* cells, nuint capacity, nuint* count);
        [DllImport(Name, CallingConvention = Cdecl)] public static extern int worldd_cell_at(IntPtr player, Vec* point, RawCell* cell);
    }
}
