using System;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    /// <summary>What IL2CPP needs, as far as the assembly shows it.</summary>
    internal static class AotTests
    {
        private const BindingFlags All = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance | BindingFlags.DeclaredOnly;

        private static readonly Type[] Types = typeof(Player).Assembly.GetTypes();

        public static void CallbacksAreStaticAndMarked()
        {
            Delegate[] callbacks = Types.SelectMany(type => type.GetFields(All))
                .Where(field => field.FieldType.IsDefined(typeof(UnmanagedFunctionPointerAttribute)))
                .Select(field => (Delegate)field.GetValue(null)!).ToArray();
            Equal(6, callbacks.Length, "worldd.h has six");
            foreach (Delegate callback in callbacks)
            {
                True(callback.Method.IsStatic && IsPlain(callback.Method), $"{callback.Method} is static, and needs no marshalling");
                CustomAttributeData mark = callback.Method.CustomAttributes.Single(attribute => attribute.AttributeType.Name == "MonoPInvokeCallbackAttribute");
                Equal(callback.GetType(), mark.ConstructorArguments[0].Value);
            }
        }

        public static void ImportsExistAndNeedNoMarshalling()
        {
            MethodInfo[] imports = Types.SelectMany(type => type.GetMethods(All)).Where(method => method.Attributes.HasFlag(MethodAttributes.PinvokeImpl)).ToArray();
            True(imports.Length > 0, "there are imports");
            foreach (MethodInfo import in imports)
            {
                True(IsPlain(import), $"{import} takes only numbers and pointers");
                Marshal.Prelink(import);
            }
        }

        /// <summary>The library writes this much, as sdk/c/tests/misuse.c checks.</summary>
        public static void StructsHaveTheLibrarysSizes()
        {
            var sizes = new[] { ("RawStatus", 232), ("RawEvent", 144), ("Entity", 152), ("RawHolding", 120), ("RawGround", 80), ("Chunk", 32), ("RawCell", 48), ("RawView", 64) };
            foreach ((string name, int size) in sizes) Equal(size, Marshal.SizeOf(Types.Single(type => type.Name == name)), name);
        }

        private static bool IsPlain(MethodInfo method) => method.GetParameters().Select(parameter => parameter.ParameterType).Append(method.ReturnType)
            .All(type => type == typeof(void) || type.IsPointer || (type.IsPrimitive && type != typeof(bool) && type != typeof(char)));
    }
}
