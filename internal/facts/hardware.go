package facts

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

func (h *host) processors() pcore.Value {
	count, megahertz, flags := 0, int64(0), ""
	models := pcore.Array{}
	for line := range strings.Lines(h.read("/proc/cpuinfo")) {
		key, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		switch strings.TrimSpace(key) {
		case "processor":
			count++
		case "model name", "cpu":
			models = append(models, pcore.String(value))
		case "cpu MHz", "clock":
			megahertz = number(value)
		case "flags":
			flags = value
		}
	}
	if count == 0 {
		return nil
	}
	var speed pcore.Value
	if megahertz >= 1000 {
		speed = text(fmt.Sprintf("%.2f GHz", float64((megahertz+5)/10)/100))
	} else if megahertz > 0 {
		speed = text(fmt.Sprintf("%d.00 MHz", megahertz))
	}
	isa := h.isa()
	sockets, cores, threads := h.topology(count)
	return record(
		field{"cores", pcore.Integer(cores)}, field{"count", pcore.Integer(count)}, field{"extensions", extensions(isa, flags)},
		field{"isa", text(isa)}, field{"models", models}, field{"physicalcount", pcore.Integer(sockets)},
		field{"speed", speed}, field{"threads", pcore.Integer(threads)},
	)
}

// isa is what uname -p prints, which is the machine only where the distribution has patched it to.
func (h *host) isa() string {
	if h.distribution().is("rhel", "ol", "amzn", "sles", "ubuntu", "linuxmint") {
		return h.uname().machine
	}
	return "unknown"
}

func extensions(isa, flags string) pcore.Array {
	found := pcore.Array{pcore.String(isa)}
	has := strings.Fields(flags)
	for i, needs := range []string{
		"cmov cx8 fpu fxsr lm mmx syscall sse2", "cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3",
		"abm avx avx2 bmi1 bmi2 f16c fma movbe xsave", "avx512f avx512bw avx512cd avx512dq avx512vl",
	} {
		if isa == "x86_64" && !slices.ContainsFunc(strings.Fields(needs), func(flag string) bool { return !slices.Contains(has, flag) }) {
			found = append(found, text(fmt.Sprintf("x86_64-v%d", i+1)))
		}
	}
	return found
}

// topology counts sockets, cores in each socket and threads in each core.
func (h *host) topology(processors int) (sockets, cores, threads int) {
	const dir = "/sys/devices/system/cpu/"
	packages, siblings := map[string]bool{}, map[string]int{}
	for _, name := range h.list(dir) {
		if _, ok := wholeNumber(strings.TrimPrefix(name, "cpu")); !ok {
			continue
		}
		if id := h.line(dir + name + "/topology/physical_package_id"); id != "" {
			core := h.line(dir + name + "/topology/thread_siblings_list")
			packages[id] = true
			siblings[core]++
			threads = max(threads, siblings[core])
		}
	}
	if len(packages) == 0 {
		return 1, processors, 1
	}
	return len(packages), len(siblings) / len(packages), threads
}

func (h *host) memory() pcore.Value {
	info := pairs(h.read("/proc/meminfo"), ":")
	bytes := func(name string) int64 { return number(info[name]) * 1024 }
	usage := func(total, free int64) pcore.Value {
		if total == 0 {
			return nil
		}
		return record(
			field{"available", humanBytes(free)}, field{"available_bytes", pcore.Integer(free)}, field{"capacity", percent(total-free, total)},
			field{"total", humanBytes(total)}, field{"total_bytes", pcore.Integer(total)},
			field{"used", humanBytes(total - free)}, field{"used_bytes", pcore.Integer(total - free)},
		)
	}
	free := bytes("MemAvailable")
	if info["MemAvailable"] == "" {
		free = bytes("MemFree") + bytes("Buffers") + bytes("Cached")
	}
	return record(field{"swap", usage(bytes("SwapTotal"), bytes("SwapFree"))}, field{"system", usage(bytes("MemTotal"), free)})
}

func (h *host) dmiText(name string) string { return h.line("/sys/class/dmi/id/" + name) }

// chassisTypes is SMBIOS's list, from number 1.
const chassisTypes = "Other,,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook,Hand Held," +
	"Docking Station,All in One,Sub Notebook,Space-Saving,Lunch Box,Main System Chassis,Expansion Chassis,SubChassis," +
	"Bus Expansion Chassis,Peripheral Chassis,Storage Chassis,Rack Mount Chassis,Sealed-Case PC,Multi-system,CompactPCI," +
	"AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable"

func (h *host) dmi() pcore.Value {
	from := func(name, file string) field { return field{name, text(h.dmiText(file))} }
	chassis := field{name: "type"}
	if types, n := strings.Split(chassisTypes, ","), number(h.dmiText("chassis_type")); n >= 1 && n <= int64(len(types)) {
		chassis.value = text(types[n-1])
	}
	return record(
		field{"bios", record(from("release_date", "bios_date"), from("vendor", "bios_vendor"), from("version", "bios_version"))},
		field{"board", record(from("asset_tag", "board_asset_tag"), from("manufacturer", "board_vendor"), from("product", "board_name"), from("serial_number", "board_serial"))},
		field{"chassis", record(from("asset_tag", "chassis_asset_tag"), chassis)},
		from("manufacturer", "sys_vendor"),
		field{"product", record(from("name", "product_name"), from("serial_number", "product_serial"), from("uuid", "product_uuid"), from("version", "product_version"))},
	)
}
