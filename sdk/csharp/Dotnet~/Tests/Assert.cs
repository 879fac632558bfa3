using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Worldd.Tests
{
    internal sealed class Failure : Exception
    {
        public Failure(string message) : base(message) { }
    }

    internal static class Assert
    {
        public static void True(bool holds, string what)
        {
            if (!holds) throw new Failure("it is not so: " + what);
        }

        public static void Equal<T>(T want, T got, string what = "") => True(EqualityComparer<T>.Default.Equals(want, got), $"{what}\n want {want}\n  got {got}");

        /// <summary>Checks that the action gives an error with this code, and a message.</summary>
        public static WorlddException Fails(string code, Action action)
        {
            WorlddException e = Throws<WorlddException>(action);
            Equal(code, e.Code, e.Message);
            True(e.Message.Length > 0, code + " has a message");
            return e;
        }

        public static WorlddException Fails(string code, Task task) => Fails(code, () => Wait(task));

        public static T Throws<T>(Action action) where T : Exception
        {
            try { action(); }
            catch (T e) { return e; }
            throw new Failure("nothing was thrown");
        }

        public static void Wait(Task task)
        {
            True(Task.WaitAny(new[] { task }, Live.Patience) == 0, "the task completes");
            task.GetAwaiter().GetResult();
        }
    }
}
