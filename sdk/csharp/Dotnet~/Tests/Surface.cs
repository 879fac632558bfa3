using System;
using System.Linq;
using System.Reflection;
using Worldd.Service;

namespace Worldd.Tests
{
    /// <summary>Prints all that a program can name, a line for each. tests/promises_sdk_test.go holds it against what was promised.</summary>
    internal static class Surface
    {
        private const BindingFlags Own = BindingFlags.Public | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;

        internal static void Print()
        {
            foreach (Type type in typeof(Player).Assembly.GetExportedTypes().Concat(typeof(ServiceClient).Assembly.GetExportedTypes()))
            {
                Console.WriteLine($"{type} : {type.BaseType}");
                if (!type.IsEnum && !type.IsSubclassOf(typeof(Delegate)))
                {
                    foreach (Type implemented in type.GetInterfaces().Except(type.BaseType?.GetInterfaces() ?? Type.EmptyTypes).Where(i => i.IsVisible))
                    {
                        Console.WriteLine($"{type} : {implemented}");
                    }
                }
                foreach (MemberInfo member in type.GetMembers(Own))
                {
                    if (Spell(member) is string text)
                    {
                        Console.WriteLine($"{type}: {text}");
                    }
                }
            }
        }

        // Properties and events show as their methods. A caller can name a parameter, and leave an optional one out.
        private static string? Spell(MemberInfo member) => member switch
        {
            FieldInfo { IsLiteral: true } field => $"{field.Name} = {field.GetRawConstantValue()}",
            FieldInfo { IsSpecialName: false } field => $"{(field.IsStatic ? "static " : "")}{field.FieldType} {field.Name}",
            MethodBase method => $"{(method.IsStatic ? "static " : "")}{(method as MethodInfo)?.ReturnType.ToString() ?? "new"} {method.Name}"
                + $"({string.Join(", ", method.GetParameters().Select(p => $"{p.ParameterType} {p.Name}{(p.IsOptional ? "?" : "")}"))})",
            _ => null,
        };
    }
}
