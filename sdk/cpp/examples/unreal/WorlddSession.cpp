#include "WorlddSession.h"

#include "Engine/World.h"

// worldd has millimetres with Y up, and Unreal centimetres with Z up.
static FVector ToUnreal(worldd::Vec V) { return FVector(V.x, V.z, V.y) / 10; }

void AWorlddSession::Connect(const FString &Ticket) {
    auto Made = worldd::Player::create(TCHAR_TO_UTF8(*Ticket));
    if (!Made) OnProblem(UTF8_TO_TCHAR(Made.message()));
    Player = *std::move(Made);
}

void AWorlddSession::Steer(FVector Direction) {
    const FVector Way = Direction.GetClampedToMaxSize(1) * double(WORLDD_METRE);
    Player.steer({int32(Way.X), 0, int32(Way.Y)});
}

void AWorlddSession::Strike(int64 Target) {
    Player.call("combat.use", worldd::Args::object({{"ability", "strike"}, {"target", Target}}));
}

void AWorlddSession::Tick(float DeltaSeconds) {
    Super::Tick(DeltaSeconds);
    Player.poll();
    while (auto Event = Player.next_event()) {
        if (Event->error) OnProblem(UTF8_TO_TCHAR(Event->error.message.c_str()));
    }
    Player.entities(Entities);
    for (const worldd::Entity &Entity : Entities) {
        if (!(Entity.flags & WORLDD_ENTITY_AWAY)) Show(Entity);
    }
    for (auto It = Shown.CreateIterator(); It; ++It) {
        const auto Entity = Player.entity(It.Key());
        if (Entity && !(Entity->flags & WORLDD_ENTITY_AWAY)) continue;
        if (It.Value().Actor.IsValid()) It.Value().Actor->Destroy();
        It.RemoveCurrent();
    }
}

void AWorlddSession::Show(const worldd::Entity &Entity) {
    FShown &One = Shown.FindOrAdd(Entity.id);
    if (!One.Actor.IsValid() && EntityClass) {
        FActorSpawnParameters Spawn; // by default a pawn that would overlap something is not spawned
        Spawn.SpawnCollisionHandlingOverride = ESpawnActorCollisionHandlingMethod::AlwaysSpawn;
        One.Actor =
            GetWorld()->SpawnActor<AActor>(EntityClass, ToUnreal(Entity.position), FRotator::ZeroRotator, Spawn);
        One.Revision = 0;
    }
    if (!One.Actor.IsValid()) return;
    One.Actor->SetActorLocationAndRotation(ToUnreal(Entity.position), ToUnreal(Entity.facing).Rotation());
    if (One.Revision == Entity.revision) return;
    One.Revision = Entity.revision;
    if (const worldd::Value Vitals = Player.component(Entity.id, "vitals")) {
        OnHealth(One.Actor.Get(), Entity.id, *Vitals["health"].as<int32>(), *Vitals["max_health"].as<int32>());
    }
}

// If this one packet is lost, the character stays until its session lapses.
void AWorlddSession::EndPlay(EEndPlayReason::Type Reason) {
    Player.log_out();
    Player.poll();
    Player = {};
    for (const auto &Pair : Shown) {
        if (Pair.Value.Actor.IsValid()) Pair.Value.Actor->Destroy();
    }
    Shown.Empty();
    Super::EndPlay(Reason);
}
