package memo

import (
	"errors"
	"testing"
)

func TestKeepsWhatIsUsedAndDropsTheRest(t *testing.T) {
	var cache Cache[int, int]
	builds := map[int]int{}
	get := func(key int) {
		if v, err := cache.Get(key, generationSize/4, func() (int, error) { builds[key]++; return -key, nil }); v != -key || err != nil {
			t.Fatalf("key %d: got %d, %v", key, v, err)
		}
	}
	for key := 1; key < 30; key++ {
		get(0)
		get(key)
	}
	get(1)
	if builds[0] != 1 || builds[1] != 2 {
		t.Errorf("the key in use was built %d times, and the idle one %d times", builds[0], builds[1])
	}
}

func TestKeepsNoFailure(t *testing.T) {
	var cache Cache[int, int]
	if _, err := cache.Get(1, 1, func() (int, error) { return 0, errors.ErrUnsupported }); err == nil {
		t.Fatal("the failure was lost")
	}
	if v, _ := cache.Get(1, 1, func() (int, error) { return 5, nil }); v != 5 {
		t.Errorf("got %d", v)
	}
}
