package memlimit

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// allowed gives the most memory that work which holds used bytes now could get: the least of the host's
// memory, the limits of the process's cgroups, and what is left of its address space.
func allowed(used uint64) uint64 {
	most := uint64(math.MaxUint64)
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		most = uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // 32 bits on some systems
	}
	var space unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &space) == nil && space.Cur != unix.RLIM_INFINITY {
		pages, _ := firstNumber("/proc/self/statm")
		mapped := min(space.Cur, pages*uint64(os.Getpagesize()))
		most = min(most, space.Cur-mapped+used)
	}
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it there is no cgroup to know of
	return min(most, cgroupLimit("/sys/fs/cgroup", string(groups)))
}

// cgroupLimit gives the lowest limit of the groups that /proc/self/cgroup lists, and of those above them.
func cgroupLimit(root, groups string) uint64 {
	most := uint64(math.MaxUint64)
	for line := range strings.Lines(groups) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(line, ":")
		file, known := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controller]
		if !known {
			continue
		}
		for group = filepath.Join("/", group); ; group = filepath.Dir(group) {
			if limit, ok := firstNumber(filepath.Join(root, controller, group, file)); ok {
				most = min(most, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return most
}

func firstNumber(path string) (uint64, bool) {
	data, _ := os.ReadFile(path) // a missing file holds no number
	word, _, _ := strings.Cut(strings.TrimSpace(string(data)), " ")
	n, err := strconv.ParseUint(word, 10, 64)
	return n, err == nil
}
