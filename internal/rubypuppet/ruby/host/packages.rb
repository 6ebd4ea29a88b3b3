# frozen_string_literal: true

# The package providers through which a fact reads the host. Changing it is the applier's work.
module Pullet
  # Their base. Each has its own way to list packages: all, or one by name.
  class ListedPackage < Puppet::Provider::Package
    def self.instances
      list.map { |found| new(found) }
    end

    def query
      self.class.list(resource[:name]).first
    end

    def self.refuse(*methods)
      methods.each do |method|
        define_method(method) { __refuse__("the method #{method} of a package's provider, in a fact,") }
      end
    end
    refuse :install, :uninstall, :update, :latest, :hold, :unhold
  end

  # Debian's packages.
  module DpkgListing
    FORMAT = '${Status} ${Package} ${Version}\n'
    GONE = { 'not-installed' => :purged, 'config-files' => :absent, 'half-installed' => :absent,
             'half-configured' => :absent, 'unpacked' => :absent }.freeze

    def list(*names)
      answer = execute([command(:dpkgquery), '-W', '--showformat', FORMAT, *names], failonfail: false, combine: false)
      answer.lines.map do |line|
        desired, error, status, package, version = line.split
        { desired: desired, error: error, status: status, name: package, ensure: GONE.fetch(status, version),
          provider: name, mark: desired == 'hold' ? :hold : :none }
      end
    end

    def defaultto_allow_virtual
      false
    end
  end

  # apt also knows which packages were asked for by name.
  module AptMarks
    def list(*)
      manual = execute(%w[apt-mark showmanual], combine: false).split.to_set
      super.each { |row| row[:mark] = :manual if row[:mark] == :none && manual.include?(row[:name]) }
    end
  end

  # RPM's packages. The versions of one that is installed more than once are joined.
  module RpmListing
    FORMAT = '%{NAME} %|EPOCH?{%{EPOCH}}:{0}| %{VERSION} %{RELEASE} %{ARCH}\n' # rubocop:disable Style/FormatStringToken

    def list(*selection)
      query = [command(:rpm), selection.empty? ? '-qa' : '-q', *selection, '--nosignature', '--nodigest']
      answer = execute([*query, '--qf', FORMAT], failonfail: false, combine: false)
      rows = answer.exitstatus.zero? ? answer.lines.sort.map { |line| describe(*line.split) } : []
      rows.group_by { |row| row[:name] }.values.map { |same| joined(same) }
    end

    private

    def describe(package, epoch, version, release, arch)
      full = "#{"#{epoch}:" unless epoch == '0'}#{version}-#{release}"
      { name: package, epoch: epoch, version: version, release: release, arch: arch, provider: name, ensure: full }
    end

    def joined(rows)
      rows.first.merge(ensure: rows.map { |row| row[:ensure] }.uniq.join('; '))
    end
  end

  # Python's packages.
  module PipListing
    def list(*names)
      pinned = execute([command(:pip), 'freeze', '--all'], combine: false).scan(/^([^=\s]+)===?([^=\s]+)$/)
      pinned.select! { |package, _| package.casecmp?(names.first) } if names.any?
      pinned.map { |package, version| { ensure: version, name: package, provider: name } }
    end
  end
end

package = Puppet::Type.type(:package)

package.provide(:dpkg, parent: Pullet::ListedPackage) do
  extend Pullet::DpkgListing
  has_features :virtual_packages
  commands dpkgquery: 'dpkg-query'
  refuse :purge

  def query
    found = super || { ensure: :purged, status: 'missing', name: resource[:name], error: 'ok' }
    __refuse__('asking for a virtual package, in a fact,') if resource.allow_virtual? && found[:ensure].is_a?(Symbol)
    found
  end
end

package.provide(:rpm, parent: Pullet::ListedPackage) do
  extend Pullet::RpmListing
  has_features :versionable, :virtual_packages
  commands rpm: 'rpm'

  def query
    super || (self.class.list('--whatprovides', resource[:name]).first if resource.allow_virtual?)
  end
end

{ apt: %i[dpkg apt-get debian], yum: %i[rpm yum redhat], dnf: %i[yum dnf redhat],
  zypper: %i[rpm zypper suse] }.each do |name, (parent, program, family)|
  package.provide(name, parent: parent, source: package.provider(parent).source) do
    has_features :versionable, :virtual_packages
    commands manager: program.to_s
    defaultfor 'os.family' => family
  end
end

package.provider(:yum).refuse(:purge)
package.provider(:apt).extend(Pullet::AptMarks)

%i[pip pip2 pip3].each do |name|
  package.provide(name, parent: Pullet::ListedPackage) do
    extend Pullet::PipListing
    commands pip: name.to_s
  end
end

package.provider(:gem).confine(command: 'gem')

def package.defaultprovider
  super.tap { |chosen| __refuse__("this host's package provider, in a fact,") unless chosen&.default? }
end
