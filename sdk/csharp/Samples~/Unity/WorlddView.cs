#nullable enable
using System.Collections.Generic;
using UnityEngine;

namespace Worldd.Samples.ForUnity
{
    /// <summary>Joins the stock game as a guest, and draws what it sees. Put it on an empty object. The arrows walk, and Space greets.</summary>
    public sealed class WorlddView : MonoBehaviour
    {
        public string Server = "http://127.0.0.1:7700";

        private readonly Dictionary<long, GameObject> bodies = new Dictionary<long, GameObject>();
        private Player? player;

        // Unity's axes are left-handed, so without the minus the map would be mirrored.
        private static Vector3 ToUnity(Vec v) => new Vector3(v.X, v.Y, -v.Z) / Vec.Metre;

        private async void Start()
        {
            string secret = PlayerPrefs.GetString("worldd.secret", Guest.NewSecret());
            PlayerPrefs.SetString("worldd.secret", secret);
            try
            {
                string ticket = await Guest.GetTicketAsync(Server, secret);
                if (this != null) Join(ticket); // it may have been destroyed meanwhile
            }
            catch (WorlddException e)
            {
                Debug.LogError(e.Message);
            }
        }

        private void Join(string ticket)
        {
            player = new Player(ticket);
            player.EntityEntered += e => bodies[e.Id] = GameObject.CreatePrimitive(e.IsPlayer ? PrimitiveType.Capsule : PrimitiveType.Cube);
            player.EntityLeft += e =>
            {
                if (bodies.Remove(e.Id, out GameObject? body)) Destroy(body);
            };
            player.Notice += notice =>
            {
                if (notice.Name == "chat.line") Debug.Log(notice.Value.GetString("from") + ": " + notice.Value.GetString("text"));
            };
            player.Ended += why => Debug.LogError(why.Message);
        }

        private void Update()
        {
            if (player == null || !player.Poll()) return;
            Vec way = Vec.FromMetres(Input.GetAxisRaw("Horizontal"), 0, -Input.GetAxisRaw("Vertical"));
            player.Steer(way, facing: way);
            if (Input.GetKeyDown(KeyCode.Space)) Greet(player);
            foreach (Entity entity in player.Entities)
            {
                GameObject body = bodies[entity.Id];
                bool dead = player.TryGetComponent(entity.Id, "vitals", out Value vitals) && vitals.GetInt32("health") == 0;
                body.SetActive(!entity.IsAway && !dead);
                body.transform.position = ToUnity(entity.Position);
                if (entity.IsSelf) Follow(body.transform);
            }
        }

        private void OnDestroy()
        {
            player?.Dispose();
            foreach (GameObject body in bodies.Values) Destroy(body);
        }

        private static void Follow(Transform target)
        {
            Camera.main.transform.position = target.position + new Vector3(0, 15, -10);
            Camera.main.transform.LookAt(target);
        }

        private static async void Greet(Player player)
        {
            try
            {
                await player.CallAsync("chat.send", new JsonTree { ["channel"] = "say", ["text"] = "Hello from Unity" });
            }
            catch (WorlddException e)
            {
                Debug.LogError(e.Message);
            }
        }
    }
}
