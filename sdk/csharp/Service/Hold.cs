using System;
using System.Globalization;

namespace Worldd.Service
{
    /// <summary>Goods that are set aside until they are captured or released, or the hold expires.</summary>
    public sealed class Hold : Container
    {
        internal Hold(JsonTree json, string account) : base(json, account + "/hold/" + json.GetString("hold"))
        {
            Name = json.GetString("hold");
            From = json.GetString("from");
            ExpiresAt = DateTimeOffset.Parse(json.GetString("expires_at"), CultureInfo.InvariantCulture);
        }

        /// <summary>It is unique within the account.</summary>
        public string Name { get; }

        /// <summary>The holder that the goods came from, and go back to.</summary>
        public string From { get; }

        public DateTimeOffset ExpiresAt { get; }
    }
}
