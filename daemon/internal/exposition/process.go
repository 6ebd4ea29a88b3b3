package exposition

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ticksPerSecond is the unit of times in /proc, on every architecture that Go supports.
const ticksPerSecond = 100

// AddProcess adds the process_* metrics. What the kernel will not tell is left out, since a zero would mislead.
func (p *Page) AddProcess() {
	p.addUsage()
	p.addTraffic()
	if open, err := os.ReadDir("/proc/self/fd"); err == nil {
		p.Gauge("process_open_fds", "Files open.", float64(len(open)))
	}
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil {
		p.Gauge("process_max_fds", "The limit on open files.", float64(limit.Cur))
	}
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) == nil {
		p.Gauge("process_virtual_memory_max_bytes", "The limit on address space.", float64(limit.Cur))
	}
}

func (p *Page) addUsage() {
	// Fields as proc(5) numbers them. The second is the command's name, in brackets, and may hold anything.
	const afterName, userTicks, systemTicks, startTicks, virtualBytes, residentPages = 3, 14, 15, 22, 23, 24
	stat := read("/proc/self/stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= residentPages-afterName {
		return
	}
	field := func(n int) float64 { return number(fields[n-afterName]) }

	p.Counter("process_cpu_seconds_total", "CPU time used, without that of commands.", (field(userTicks)+field(systemTicks))/ticksPerSecond)
	p.Gauge("process_virtual_memory_bytes", "Address space in use.", field(virtualBytes))
	p.Gauge("process_resident_memory_bytes", "Resident memory, the mapped program included.", field(residentPages)*float64(os.Getpagesize()))
	if booted := rows(read("/proc/stat"), "btime "); len(booted) == 1 && len(booted[0]) == 1 {
		p.Gauge("process_start_time_seconds", "When the process started.", number(booted[0][0])+field(startTicks)/ticksPerSecond)
	}
}

func (p *Page) addTraffic() {
	// The file has a row of names, and then one of their values.
	table := rows(read("/proc/self/net/netstat"), "IpExt:")
	if len(table) != 2 || len(table[0]) != len(table[1]) {
		return
	}
	names, values := table[0], table[1]
	if i := slices.Index(names, "InOctets"); i >= 0 {
		p.Counter("process_network_receive_bytes_total", "IPv4 bytes received in the process's network namespace.", number(values[i]))
	}
	if i := slices.Index(names, "OutOctets"); i >= 0 {
		p.Counter("process_network_transmit_bytes_total", "IPv4 bytes sent in the process's network namespace.", number(values[i]))
	}
}

// rows gives the words that follow prefix, for each line that begins with it.
func rows(text, prefix string) (found [][]string) {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			found = append(found, strings.Fields(rest))
		}
	}
	return found
}

func read(path string) string {
	data, _ := os.ReadFile(path) // an unreadable file holds no figure
	return string(data)
}

func number(word string) float64 {
	n, _ := strconv.ParseFloat(word, 64) // the kernel writes these in decimal
	return n
}
