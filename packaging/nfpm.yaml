name: pullet
arch: ${ARCH}
version: ${VERSION}
section: admin
maintainer: pullet <pullet@example.com>
description: |-
  Run a Puppet control repo on a fleet, with no primary server
  Each host pulls the repo, compiles its own catalog, shares exported
  resources by gossip and keeps itself converged.
license: Apache-2.0
overrides:
  deb: { recommends: [ca-certificates, augeas-lenses] }
  # The lenses are in augeas-libs on Red Hat, and in augeas-lenses on SUSE. A name that a system lacks is ignored.
  rpm: { recommends: [ca-certificates, augeas-libs, augeas-lenses] }
contents:
  - { src: "${BINARY}", dst: /usr/bin/pullet, expand: true }
  - { src: systemd/pullet*, dst: /usr/lib/systemd/system/ }
  - { src: "${STAGE}/man/*", dst: /usr/share/man/man1/, expand: true }
  - { src: "${STAGE}/bash", dst: /usr/share/bash-completion/completions/pullet, expand: true }
  - { src: "${STAGE}/zsh", dst: /usr/share/zsh/vendor-completions/_pullet, expand: true, packager: deb }
  - { src: "${STAGE}/zsh", dst: /usr/share/zsh/site-functions/_pullet, expand: true, packager: rpm }
  - { src: "${STAGE}/fish", dst: /usr/share/fish/vendor_completions.d/pullet.fish, expand: true }
  - { src: packaging/alerts.yaml, dst: /usr/share/pullet/alerts.yaml }
  - { src: LICENSE, dst: /usr/share/doc/pullet/copyright }
  - { dst: /etc/pullet, type: dir }
scripts:
  postinstall: packaging/postinstall.sh
  preremove: packaging/preremove.sh
