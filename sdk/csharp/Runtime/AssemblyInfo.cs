using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Worldd.Service")]
