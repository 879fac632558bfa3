using System.Threading.Tasks;
using Worldd.Service;
using static Worldd.Tests.Assert;

namespace Worldd.Tests
{
    /// <summary>These need the leaderboard of tests/meadow.</summary>
    internal static class GameQueryTests
    {
        public static async Task AQueryGivesItsValueOrItsRefusal()
        {
            using ServiceClient world = Live.Connect();
            Receipt scored = await world.RunAsync(new Transaction(
                Op.CreateAccount("first"), Op.CreateAccount("second"), Op.CreateAccount("absent"), Op.Call("score", 20, "first"), Op.Call("score", 10, "second")));
            (long seq, JsonTree rank) = await world.RunQueryAsync("rank", new JsonTree(), "second");
            Equal((2, true), (rank.GetInt32(), seq >= scored.Seq));
            Equal(1, (await world.RunQueryAsync("rank", account: "first")).Value.GetInt32());
            Equal("unranked", Fails(ErrorCode.Refused, world.RunQueryAsync("rank", account: "absent")).GameCode);
            Fails(ErrorCode.InvalidRequest, world.RunQueryAsync("rank", "of another type", "first"));
            Fails(ErrorCode.UnknownQuery, world.RunQueryAsync("score", 1, "first"));
        }
    }
}
