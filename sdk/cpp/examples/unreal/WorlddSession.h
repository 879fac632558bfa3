#pragma once

#include "CoreMinimal.h"
#include "GameFramework/Actor.h"

THIRD_PARTY_INCLUDES_START
#include <worldd.hpp>
THIRD_PARTY_INCLUDES_END

#include "WorlddSession.generated.h"

// Plays one session, and keeps an actor for each entity in sight.
UCLASS()
class AWorlddSession : public AActor {
    GENERATED_BODY()

  public:
    AWorlddSession() {
        PrimaryActorTick.bCanEverTick = true;
        PrimaryActorTick.bTickEvenWhenPaused = true; // a pause menu must not cost the session
    }

    UPROPERTY(EditAnywhere, Category = Worldd)
    TSubclassOf<AActor> EntityClass;

    UFUNCTION(BlueprintCallable, Category = Worldd)
    void Connect(const FString &Ticket);

    // A direction of length 1 is full speed.
    UFUNCTION(BlueprintCallable, Category = Worldd)
    void Steer(FVector Direction);

    UFUNCTION(BlueprintCallable, Category = Worldd)
    void Strike(int64 Target);

    UFUNCTION(BlueprintImplementableEvent, Category = Worldd)
    void OnHealth(AActor *Actor, int64 Id, int32 Health, int32 MaxHealth);

    UFUNCTION(BlueprintImplementableEvent, Category = Worldd)
    void OnProblem(const FString &Message);

    void Tick(float DeltaSeconds) override;
    void EndPlay(EEndPlayReason::Type Reason) override;

  private:
    struct FShown {
        TWeakObjectPtr<AActor> Actor;
        int64 Revision = 0;
    };

    void Show(const worldd::Entity &Entity);

    worldd::Player Player;
    std::vector<worldd::Entity> Entities;
    TMap<int64, FShown> Shown;
};
