package facts

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/puppet/pcore"
)

const sectorSize = 512

type mount struct{ device, path, filesystem, options string }

func (h *host) readMounts() []mount {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	var mounts []mount
	for line := range strings.Lines(h.read("/proc/self/mounts")) {
		if f := strings.Fields(line); len(f) >= 4 {
			if f[0] == "/dev/root" {
				f[0] = cmp.Or(h.rootDevice(), f[0])
			}
			mounts = append(mounts, mount{unescape.Replace(f[0]), unescape.Replace(f[1]), f[2], f[3]})
		}
	}
	return mounts
}

// rootDevice names the device that the kernel was told to boot from.
func (h *host) rootDevice() string {
	_, after, _ := strings.Cut(" "+h.read("/proc/cmdline"), " root=")
	root := word(after, 0)
	if kind, id, ok := strings.Cut(root, "="); ok {
		if target, err := filepath.EvalSymlinks(h.path("/dev/disk/by-" + strings.ToLower(kind) + "/" + id)); err == nil {
			return "/dev/" + filepath.Base(target)
		}
	}
	return root
}

// listed reports whether Facter shows a mount.
func (m mount) listed() bool {
	kernel := strings.HasPrefix(m.path, "/proc") || strings.HasPrefix(m.path, "/sys")
	return m.filesystem != "autofs" && (!kernel || m.filesystem == "tmpfs")
}

func (h *host) mountpoints() pcore.Value {
	var points []field
	for _, m := range h.mounts() {
		if !m.listed() {
			continue
		}
		var stat unix.Statfs_t
		_ = unix.Statfs(h.path(m.path), &stat) // one that is out of reach has no size
		block := int64(stat.Frsize)            //nolint:unconvert // narrower on some processors
		size, available, used := int64(stat.Blocks)*block, int64(stat.Bavail)*block, int64(stat.Blocks-stat.Bfree)*block
		capacity := percent(used, used+available)
		if available == 0 {
			capacity = text("100%")
		} else if used == 0 {
			capacity = text("0%")
		}
		points = append(points, field{m.path, record(
			field{"device", text(m.device)}, field{"filesystem", text(m.filesystem)}, field{"options", pcore.Strings(strings.Split(m.options, ","))},
			field{"size_bytes", pcore.Integer(size)}, field{"available_bytes", pcore.Integer(available)}, field{"used_bytes", pcore.Integer(used)},
			field{"capacity", capacity}, field{"size", humanBytes(size)}, field{"available", humanBytes(available)}, field{"used", humanBytes(used)},
		)})
	}
	return hashOf(points)
}

func (h *host) filesystems() pcore.Value {
	var names []string
	for line := range strings.Lines(h.read("/proc/filesystems")) {
		if f := strings.Fields(line); len(f) == 1 && f[0] != "fuseblk" {
			names = append(names, f[0])
		}
	}
	slices.Sort(names)
	return text(strings.Join(names, ","))
}

// udev returns the properties that udev has recorded for the block device at a folder of /sys.
func (h *host) udev(dir string) map[string]string {
	return pairs(strings.ReplaceAll(h.read("/run/udev/data/b"+h.line(dir+"/dev")), "\nE:", "\n"), "=")
}

func (h *host) disks() pcore.Value {
	var disks []field
	for _, name := range h.list("/sys/block") {
		dir := "/sys/block/" + name
		if !h.exists(dir + "/device") {
			continue
		}
		size, kind, udev := number(h.line(dir+"/size"))*sectorSize, "hdd", h.udev(dir)
		if h.line(dir+"/queue/rotational") == "0" {
			kind = "ssd"
		}
		serial := cmp.Or(udev["ID_SCSI_SERIAL"], udev["ID_SERIAL_SHORT"], udev["ID_SERIAL"], h.line(dir+"/device/serial"), h.line(dir+"/serial"))
		disks = append(disks, field{name, record(
			field{"model", text(h.line(dir + "/device/model"))}, field{"size_bytes", pcore.Integer(size)}, field{"size", humanBytes(size)},
			field{"vendor", text(h.line(dir + "/device/vendor"))}, field{"type", text(kind)},
			field{"serial", text(serial)}, field{"wwn", text(cmp.Or(udev["ID_WWN_WITH_EXTENSION"], udev["ID_WWN"]))},
		)})
	}
	return record(disks...)
}

func (h *host) partitions() pcore.Value {
	var parts []field
	for _, name := range h.list("/sys/block") {
		switch dir := "/sys/block/" + name; {
		case h.exists(dir + "/device"):
			for _, part := range h.list(dir) {
				if strings.HasPrefix(part, name) {
					parts = append(parts, h.partition("/dev/"+part, dir+"/"+part))
				}
			}
		case h.line(dir+"/dm/name") != "":
			parts = append(parts, h.partition("/dev/mapper/"+h.line(dir+"/dm/name"), dir))
		case h.exists(dir+"/dm") || h.exists(dir+"/loop"):
			parts = append(parts, h.partition("/dev/"+name, dir))
		}
	}
	return record(parts...)
}

func (h *host) partition(device, dir string) field {
	size, udev := number(h.line(dir+"/size"))*sectorSize, h.udev(dir)
	if len(udev) == 0 {
		probed, _ := h.run("blkid", "-p", "-o", "udev", device)
		udev = pairs(probed, "=")
	}
	from := func(name string, keys ...string) field {
		value := ""
		for _, key := range keys {
			value = cmp.Or(value, udev[key])
		}
		if decoded, err := strconv.Unquote(`"` + value + `"`); err == nil { // udev writes a space as \x20
			value = decoded
		}
		return field{name, text(value)}
	}
	mounted := field{name: "mount"}
	if i := slices.IndexFunc(h.mounts(), func(m mount) bool { return m.device == device && m.listed() }); i >= 0 {
		mounted.value = text(h.mounts()[i].path)
	}
	return field{device, record(
		field{"size_bytes", pcore.Integer(size)}, field{"size", humanBytes(size)}, field{"backing_file", text(h.line(dir + "/loop/backing_file"))},
		from("filesystem", "ID_FS_TYPE"), from("uuid", "ID_FS_UUID"), from("label", "ID_FS_LABEL_ENC", "ID_FS_LABEL"),
		from("partuuid", "ID_PART_ENTRY_UUID"), from("partlabel", "ID_PART_ENTRY_NAME"), from("parttype", "ID_PART_ENTRY_TYPE"), mounted,
	)}
}
