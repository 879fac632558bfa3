using System;

namespace Worldd.Typed
{
    /// <summary>The arguments or the result of a command that has none. Pass <c>default</c> for it.</summary>
    public readonly struct NoFields { }

    /// <summary>One name of a world, whose result, row or value is a T. Generated code declares these.</summary>
    public abstract class Binding<T>
    {
        private readonly Func<Reading, T> read;

        private protected Binding(Bindings bindings, string what, string name, Func<Reading, T> read) =>
            (Bindings, What, Name, this.read) = (bindings, what, name, read);

        /// <summary>The name that the game has declared.</summary>
        public string Name { get; }

        internal Bindings Bindings { get; }
        internal string What { get; }

        /// <summary>Gives the one of the misfits that has this name, or null.</summary>
        internal Misfit? Among(Misfit[] misfits)
        {
            foreach (Misfit misfit in misfits)
            {
                if (misfit.Name == Name && misfit.What == What) return misfit;
            }
            return null;
        }

        /// <summary>It throws unless all of the value has the type.</summary>
        internal T Read(Reading value)
        {
            try
            {
                return read(value);
            }
            catch (Exception e) when (IsOfAnotherType(e))
            {
                var misfit = new Misfit(What, Name, "a value has another type: " + e.Message);
                throw misfit.Error(hasRun: What == "command");
            }
        }

        private static bool IsOfAnotherType(Exception e) =>
            e is OverflowException or FormatException or WorlddException { Code: ErrorCode.WrongType or ErrorCode.NotFound };
    }

    /// <summary>A name that takes arguments, or a row, of the type TSent.</summary>
    public abstract class Binding<TSent, T> : Binding<T>
    {
        private protected Binding(
            Bindings bindings, string what, string name, Func<TSent, JsonTree> write, Func<Reading, T> read)
            : base(bindings, what, name, read) => Write = write;

        internal Func<TSent, JsonTree> Write { get; }
    }

    /// <summary>A command that services can call.</summary>
    public class ServiceCommand<TArgs, TResult> : Binding<TArgs, TResult>
    {
        public ServiceCommand(Bindings bindings, string name, Func<TArgs, JsonTree> write, Func<Reading, TResult> read)
            : base(bindings, "command", name, write, read) { }

        /// <summary>Reads the value in the result of the command's op.</summary>
        public TResult ReadResult(JsonTree value) => Read(new Reading(Require.NotNull(value, nameof(value))));
    }

    /// <summary>A command that players and services can call.</summary>
    public sealed class Command<TArgs, TResult> : ServiceCommand<TArgs, TResult>
    {
        public Command(Bindings bindings, string name, Func<TArgs, JsonTree> write, Func<Reading, TResult> read)
            : base(bindings, name, write, read) { }
    }

    /// <summary>A query that services can run.</summary>
    public class ServiceQuery<TArgs, TResult> : Binding<TArgs, TResult>
    {
        public ServiceQuery(Bindings bindings, string name, Func<TArgs, JsonTree> write, Func<Reading, TResult> read)
            : base(bindings, "query", name, write, read) { }
    }

    /// <summary>A query that players and services can run.</summary>
    public sealed class Query<TArgs, TResult> : ServiceQuery<TArgs, TResult>
    {
        public Query(Bindings bindings, string name, Func<TArgs, JsonTree> write, Func<Reading, TResult> read)
            : base(bindings, name, write, read) { }
    }

    public sealed class View<TArgs, TRow> : Binding<TArgs, TRow>
    {
        public View(Bindings bindings, string name, Func<TArgs, JsonTree> write, Func<Reading, TRow> read)
            : base(bindings, "view", name, write, read) { }
    }

    public sealed class Component<T> : Binding<T>
    {
        public Component(Bindings bindings, string name, Func<Reading, T> read)
            : base(bindings, "component", name, read) { }
    }

    public sealed class Notice<T> : Binding<T>
    {
        public Notice(Bindings bindings, string name, Func<Reading, T> read) : base(bindings, "notice", name, read) { }
    }

    public sealed class Table<T> : Binding<T, T>
    {
        public Table(Bindings bindings, string name, Func<T, JsonTree> write, Func<Reading, T> read)
            : base(bindings, "table", name, write, read) { }
    }
}
