kernel: Linux
os:
  name: Debian
  family: Debian
  architecture: amd64
  hardware: x86_64
  release: { full: '13.1', major: '13', minor: '1' }
  distro: { id: Debian, codename: trixie, description: Debian GNU/Linux 13 (trixie), release: { full: '13.1', major: '13' } }
  selinux: { enabled: false }
networking: { ip: 192.0.2.10, interfaces: { eth0: { ip: 192.0.2.10 } } }
processors: { count: 2 }
memory: { system: { total: 4.00 GiB, total_bytes: 4294967296 } }
path: /usr/sbin:/usr/bin:/sbin:/bin
service_provider: systemd
systemd: true
