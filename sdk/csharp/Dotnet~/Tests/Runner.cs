using System;
using System.Linq;
using System.Reflection;
using System.Threading.Tasks;

namespace Worldd.Tests
{
    /// <summary>Runs the public methods of the classes that are named, in the order of their source. tests/csharp_test.go starts it.</summary>
    internal static class Runner
    {
        private static int Main(string[] suites)
        {
            if (suites.Contains("--surface"))
            {
                Surface.Print();
                return 0;
            }
            MethodInfo[] tests = suites.Select(suite => Type.GetType($"Worldd.Tests.{suite}Tests", throwOnError: true)!)
                .SelectMany(suite => suite.GetMethods(BindingFlags.Public | BindingFlags.Static).OrderBy(test => test.MetadataToken)).ToArray();
            int failures = tests.Count(test => !Passes(test));
            Console.WriteLine($"{tests.Length} tests, {failures} failures");
            return tests.Length > 0 && failures == 0 ? 0 : 1;
        }

        private static bool Passes(MethodInfo test)
        {
            try
            {
                (test.Invoke(null, null) as Task)?.GetAwaiter().GetResult();
                Console.WriteLine($"ok   {test.DeclaringType!.Name}.{test.Name}");
                return true;
            }
            catch (Exception e)
            {
                Console.WriteLine($"FAIL {test.DeclaringType!.Name}.{test.Name}: {(e as TargetInvocationException)?.InnerException ?? e}");
                return false;
            }
        }
    }
}
