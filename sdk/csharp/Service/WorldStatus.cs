using System.Collections.Generic;

namespace Worldd.Service
{
    /// <summary>The node that answered, and the world.</summary>
    public sealed class WorldStatus
    {
        internal WorldStatus(JsonTree json) => Json = json;

        public string Node => Json.Text("node");
        public string Role => Json.Text("role");
        public string World => Json.Text("world");
        public string Timeline => Json.Text("timeline");
        public long Seq => Json.Number("seq");
        public long Tick => Json.Number("tick");
        public long Players => Json.Number("players");
        public IReadOnlyDictionary<string, long> Supply => Container.Amounts(Json["supply"]);

        /// <summary>The whole reply, which has more.</summary>
        public JsonTree Json { get; }
    }
}
