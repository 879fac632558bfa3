using System;
using Worldd.Native;
using static Worldd.Native.Library;

namespace Worldd
{
    // The spans are over managed arrays, so one that is kept too long is out of date, and never dangles.
    public sealed unsafe partial class Player
    {
        private Entity[] entities = new Entity[64], previous = new Entity[64];
        private Holding[] holdings = Array.Empty<Holding>();
        private Chunk[] chunks = Array.Empty<Chunk>();
        private Cell[]? cells;
        private int entityCount, previousCount, chunkCount;
        private long holdingsRevision, groundRevision;
        private bool holdingsAreNew, chunksAreNew;

        /// <summary>All that the player sees, itself too, by id. The next poll writes over it.</summary>
        public ReadOnlySpan<Entity> Entities => entities.AsSpan(0, entityCount);

        /// <summary>The player's own entity, or null until it has joined.</summary>
        public Entity? Self => TryGetEntity(0, out Entity self) ? self : (Entity?)null;

        /// <summary>The account's, as they all were at one moment: each container, then its balances, then its items.</summary>
        public ReadOnlySpan<Holding> Holdings => holdings;

        /// <summary>In order of X and then Z. The next poll writes over it.</summary>
        public ReadOnlySpan<Chunk> Chunks => chunks.AsSpan(0, chunkCount);

        public Ground Ground
        {
            get
            {
                using Core.Scope scope = core.Enter();
                RawGround raw;
                Check(worldd_get_ground(scope.Player, &raw));
                return new Ground(core, raw);
            }
        }

        /// <summary>The JSON that describes the game's components, notices and commands, once the player has joined.</summary>
        public Value Schema
        {
            get
            {
                using Core.Scope scope = core.Enter();
                RawValue raw;
                Check(worldd_schema(scope.Player, &raw));
                return new Value(core, raw);
            }
        }

        /// <summary>The id 0 stands for the player's own, here and for components.</summary>
        public bool TryGetEntity(long id, out Entity entity)
        {
            entity = default;
            if (!core.TryEnter(out Core.Scope scope)) return false;
            using (scope)
            {
                fixed (Entity* into = &entity) return Found(worldd_get_entity(scope.Player, id, into));
            }
        }

        /// <summary>Gives one of an entity's components, if it has that and this player may see it.</summary>
        public bool TryGetComponent(long entity, string name, out Value value)
        {
            value = default;
            if (!core.TryEnter(out Core.Scope scope)) return false;
            using (scope)
            {
                RawValue raw;
                fixed (byte* text = core.First(Require.NotNull(name, nameof(name))))
                {
                    if (!Found(worldd_component(scope.Player, entity, text, &raw))) return false;
                }
                value = new Value(core, raw);
                return true;
            }
        }

        /// <summary>Decodes a component into a struct of the game's.</summary>
        public bool TryGetComponent<T>(long entity, string name, out T component) where T : struct, IDecodable
        {
            bool found = TryGetComponent(entity, name, out Value value);
            component = found ? value.Decode<T>() : default;
            return found;
        }

        /// <summary>Gives a component by its place, from 0 until this is false.</summary>
        public bool TryGetComponentAt(long entity, int index, out string name, out Value value)
        {
            name = "";
            value = default;
            if (!core.TryEnter(out Core.Scope scope)) return false;
            using (scope)
            {
                RawValue raw;
                byte* text;
                if (!Found(worldd_component_at(scope.Player, entity, (uint)index, &text, &raw))) return false;
                (name, value) = (core.Text(text), new Value(core, raw));
                return true;
            }
        }

        /// <summary>Gives 0 for a currency or a container that the account lacks.</summary>
        public long GetBalance(string currency, string container = "")
        {
            foreach (ref readonly Holding holding in Holdings)
            {
                if (holding.Type == HoldingType.Balance && holding.Name == currency && holding.Container == (container ?? "")) return holding.Amount;
            }
            return 0;
        }

        /// <summary>Gives a chunk's cells, along X and then along Z, or none if the player lacks it. The next call writes over them.</summary>
        public ReadOnlySpan<Cell> GetCells(int chunkX, int chunkZ)
        {
            const int MaxCells = 16 * 16;
            if (!core.TryEnter(out Core.Scope scope)) return default;
            using (scope)
            {
                RawCell* raw = stackalloc RawCell[MaxCells];
                nuint count;
                if (!Found(worldd_cells(scope.Player, chunkX, chunkZ, raw, MaxCells, &count))) return default;
                cells ??= new Cell[MaxCells];
                for (int i = 0; i < (int)count; i++) cells[i] = core.Cell(raw[i]);
                return cells.AsSpan(0, (int)count);
            }
        }

        /// <summary>Gives the cell that has a point, if the player has that in full.</summary>
        public bool TryGetCell(Vec point, out Cell cell)
        {
            cell = default;
            if (!core.TryEnter(out Core.Scope scope)) return false;
            using (scope)
            {
                RawCell raw;
                if (!Found(worldd_cell_at(scope.Player, &point, &raw))) return false;
                cell = core.Cell(raw);
                return true;
            }
        }

        private void ReadEntities(in Core.Scope scope)
        {
            (previous, entities, previousCount, entityCount) = (entities, previous, entityCount, 0);
            if (entitiesLeaveAtEnd && Status.State == PlayerState.Ended) return;
            nuint count = 0;
            int result;
            do
            {
                if (entities.Length < (int)count) entities = new Entity[2 * count];
                fixed (Entity* into = entities) result = worldd_entities(scope.Player, into, (nuint)entities.Length, &count);
            } while (result == NoRoom);
            if (Found(result)) entityCount = (int)count;
        }

        private void ReadHoldings(in Core.Scope scope)
        {
            holdingsAreNew = holdingsRevision != Status.HoldingsRevision;
            if (!holdingsAreNew) return;
            nuint count = 0;
            if (worldd_holdings(scope.Player, null, 0, &count) is int result and not NoRoom) Found(result);
            var raw = new RawHolding[count];
            fixed (RawHolding* into = raw) Found(worldd_holdings(scope.Player, into, count, &count));
            var copies = new Holding[raw.Length];
            for (int i = 0; i < raw.Length; i++)
            {
                JsonTree attrs = raw[i].Type == HoldingType.Item ? JsonTree.Parse(new Value(core, raw[i].Attrs).Spell(scope, null, true)) : JsonTree.Null;
                copies[i] = new Holding(core, raw[i], attrs);
            }
            (holdings, holdingsRevision) = (copies, Status.HoldingsRevision);
        }

        private void ReadChunks(in Core.Scope scope)
        {
            RawGround ground;
            chunksAreNew = Found(worldd_get_ground(scope.Player, &ground)) && ground.Revision != groundRevision;
            if (!chunksAreNew) return;
            nuint count = 0;
            int result;
            do
            {
                if (chunks.Length < (int)count) chunks = new Chunk[2 * count];
                fixed (Chunk* into = chunks) result = worldd_chunks(scope.Player, into, (nuint)chunks.Length, &count);
            } while (result == NoRoom);
            (chunkCount, groundRevision) = (Found(result) ? (int)count : 0, ground.Revision);
        }
    }
}
