using System;
using System.IO;
using System.Linq;
using Worldd.Typed;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    internal static class FitTests
    {
        public static void TheVectorsOfWhatFits()
        {
            JsonTree vectors = JsonTree.Parse(File.ReadAllText(Path.Combine(AppContext.BaseDirectory, "fits.json")));
            True(vectors.Parts.Count > 0, "there are vectors");
            foreach (JsonTree vector in vectors.Parts)
            {
                Misfit[] got = new Bindings(vector["built"].ToString()).Compare(vector["server"], vector.GetString("client") == "service");
                JsonTree spelled = JsonTree.List(got.Select(m => new JsonTree { ["what"] = m.What, ["name"] = m.Name, ["why"] = m.Why }));
                Equal(vector["misfits"].ToString(), spelled.ToString(), vector.GetString("about"));
            }
        }

        public static void JsonOfAnotherTypeIsNotDelivered()
        {
            var command = new Command<NoFields, long[]>(new Bindings("{}"), "buy", Writing.Empty, part => part["a.b"].List(item => item.Whole()));
            Equal(long.MaxValue, command.ReadResult(JsonTree.Parse("{\"a.b\":[\"9223372036854775807\"]}")).Single());
            foreach (string json in new[] { "{}", "{\"a.b\":{}}", "{\"a.b\":[1.5]}", "[]" })
            {
                Fails(ErrorCode.ResultMismatch, () => command.ReadResult(JsonTree.Parse(json)));
            }
        }
    }
}
