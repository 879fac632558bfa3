using System;
using System.Net.Http;
using System.Security.Cryptography;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>Logs in with no service of your own, to a game that has a page and admits guests.</summary>
    public static class Guest
    {
        /// <summary>Makes the secret that stands for a new account. Keep it: who loses it loses the account.</summary>
        public static string NewSecret()
        {
            var bytes = new byte[24];
            RandomNumberGenerator.Fill(bytes);
            return Convert.ToBase64String(bytes);
        }

        /// <summary>Asks a node, such as "http://127.0.0.1:7700", for a ticket. The account is made at the first call.</summary>
        public static async Task<string> GetTicketAsync(string server, string secret, CancellationToken cancel = default)
        {
            if (!Uri.TryCreate(server?.TrimEnd('/') + "/play/guest", UriKind.Absolute, out Uri? url) || url.Scheme is not ("http" or "https"))
            {
                throw new WorlddException(ErrorCode.InvalidArgument, $"\"{server}\" is not a URL like http://127.0.0.1:7700");
            }
            using var http = new HttpClient { Timeout = TimeSpan.FromSeconds(10) };
            using var request = new StringContent(new JsonTree { ["secret"] = secret }.ToString(), Encoding.UTF8, "application/json");
            try
            {
                using HttpResponseMessage response = await http.PostAsync(url, request, cancel).ConfigureAwait(false);
                string body = Encoding.UTF8.GetString(await response.Content.ReadAsByteArrayAsync().ConfigureAwait(false));
                return response.IsSuccessStatusCode ? JsonTree.Parse(body).GetString("ticket") : throw WorlddException.FromResponse(body, (int)response.StatusCode, server!);
            }
            catch (Exception e) when (e is not WorlddException && !cancel.IsCancellationRequested)
            {
                throw new WorlddException(ErrorCode.Unavailable, $"no answer from {server}: {e.GetBaseException().Message}", e);
            }
        }
    }
}
