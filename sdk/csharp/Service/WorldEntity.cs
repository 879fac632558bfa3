namespace Worldd.Service
{
    /// <summary>An entity as the server has it, with all its components.</summary>
    public sealed class WorldEntity
    {
        private readonly JsonTree json;

        internal WorldEntity(JsonTree json) => this.json = json;

        public long Id => json.Number("id");
        public long Parent => json.Number("parent");
        public long Revision => json.Number("revision");
        public string Zone => json.Text("zone");

        /// <summary>A player's account, or empty.</summary>
        public string Account => json.Text("account");

        public string Character => json.Text("character");
        public Vec Position => ReadVec(json["position"]);
        public Vec Velocity => ReadVec(json["velocity"]);
        public Vec Facing => ReadVec(json["facing"]);
        public JsonTree Components => json["components"];

        private static Vec ReadVec(JsonTree v) => new Vec((int)v.Number("x"), (int)v.Number("y"), (int)v.Number("z"));
    }
}
