package httpcall

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestRetryUpToCountsAttemptsHoweverLongTheyTake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		retrier := RetryUpTo(3, time.Second)
		began := time.Now()
		attempts := 1
		for retrier.Wait(t.Context(), CodeUnavailable) {
			attempts++
			time.Sleep(time.Hour)
		}
		if took := time.Since(began); attempts != 3 || took != 2*(time.Hour+time.Second) {
			t.Errorf("%d attempts took %v", attempts, took)
		}
	})
}

func TestRetryForStopsJustBeforeItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		retrier := RetryFor(time.Minute)
		deadline := time.Now().Add(time.Minute)
		for retrier.Wait(t.Context(), CodeOverloaded) {
		}
		if left := time.Until(deadline); left < 0 || left > maxBackoff {
			t.Errorf("it stopped with %v left", left)
		}
	})
}

func TestOnlyTemporaryFailuresAreRetried(t *testing.T) {
	for _, code := range []string{"", CodeInvalidRequest, CodeTooLarge} {
		retrier := RetryFor(time.Minute)
		if retrier.Wait(t.Context(), code) {
			t.Errorf("the code %q is retried", code)
		}
	}
}
