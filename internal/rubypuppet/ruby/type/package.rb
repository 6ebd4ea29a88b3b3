# frozen_string_literal: true

require 'pullet/provider/gem'

module Pullet
  # The state of a package that a module's provider manages. Go applies all other packages.
  class PackageState < Puppet::Property::Ensure
    GONE = %i[absent purged].freeze
    # For each state, the provider's method and the feature that it takes.
    ACTIONS = {
      present: %i[install], absent: %i[uninstall], purged: %i[purge purgeable], disabled: %i[disable disableable]
    }.freeze

    attr_accessor :latest

    def self.initvars
      ACTIONS.each { |state, (action, needs)| newvalue(state, required_features: needs) { provider.send(action) } }
      newvalue(:latest, required_features: :upgradeable) { updating { provider.update } }
      newvalue(/./, required_features: :versionable) { updating { provider.install } }
      aliasvalue(:installed, :present)
    end

    def default
      :installed
    end

    def retrieve
      provider.properties[:ensure]
    end

    def insync?(current)
      @should.any? { |wanted| satisfied?(current, wanted) }
    end

    def should_to_s(wanted = @should)
      super(@latest || wanted)
    end

    def change_to_s(current, wanted)
      return 'purged' if wanted == :purged

      current == :purged && wanted != :absent ? 'created' : super
    end

    private

    def satisfied?(current, wanted)
      case wanted
      when :present then ![*GONE, :disabled].include?(current)
      when :absent then GONE.include?(current)
      when :latest then !GONE.include?(current) && newest?(current)
      when :purged, *current then Array(current).include?(wanted)
      else provider.respond_to?(:insync?) && provider.insync?(current)
      end
    end

    def newest?(current)
      @latest ||= provider.latest
      current == :present || Array(current).include?(@latest)
    rescue StandardError => e
      raise Puppet::Error, "Could not get latest version: #{e}"
    end

    def updating
      yield
    rescue StandardError => e
      raise Puppet::Error, "Could not update: #{e}"
    end
  end

  # Settings whose meaning is the provider's: it may have package_settings_NAME for each of these.
  class PackageSettings < Puppet::Property
    { unsafe_validate: :validate, unsafe_munge: :munge, change_to_s: :change_to_s }.each do |method, hook|
      define_method(method) do |*values|
        own = "package_settings_#{hook}"
        provider.respond_to?(own) ? provider.send(own, *values) : super(*values)
      end
    end

    %i[is_to_s should_to_s].each do |method|
      define_method(method) do |value|
        hook = "package_settings_#{method}"
        provider.respond_to?(hook) ? provider.send(hook, should, value) : super(value)
      end
    end

    def insync?(current)
      provider.package_settings_insync?(should, current)
    end
  end

  # The behaviour of a package resource.
  module Packaged
    # The methods that give a provider a feature. One that has none here must be declared.
    FEATURES = {
      installable: %i[install], uninstallable: %i[uninstall], reinstallable: %i[reinstall], purgeable: %i[purge],
      upgradeable: %i[update latest], holdable: %i[hold unhold], disableable: %i[disable],
      package_settings: %i[package_settings_insync? package_settings package_settings=],
      versionable: nil, version_ranges: nil, install_only: nil, install_options: nil, uninstall_options: nil,
      supports_flavors: nil, virtual_packages: nil, targetable: nil
    }.freeze

    def exists?
      provider.get(:ensure) != :absent
    end

    def present?(current)
      !PackageState::GONE.include?(current[:ensure])
    end

    def refresh
      wanted = self[:reinstall_on_refresh] == :true && !PackageState::GONE.include?(self[:ensure])
      provider.reinstall if wanted && provider.reinstallable?
    end
  end
end

Puppet::Type.newtype(:package, native: true) do
  include Pullet::Packaged

  Pullet::Packaged::FEATURES.each { |name, methods| feature(name, '', methods: methods) }

  define_singleton_method(:title_patterns) { [[/(.*)/m, [[:name]]]] }
  define_singleton_method(:parameters_to_include) { [:provider] }

  newparam(:name, namevar: true)
  providify
  paramclass(:provider).isnamevar
  newparam(:command, namevar: true, required_features: :targetable) { defaultto :default }

  newproperty(:ensure, parent: Pullet::PackageState)
  newproperty(:package_settings, parent: Pullet::PackageSettings, required_features: :package_settings)
  newproperty(:flavor, required_features: :supports_flavors)
  newproperty(:mark, required_features: :holdable) do
    newvalue(:hold) { provider.hold }
    newvalue(:none) { provider.unhold }
    define_method(:retrieve) { provider.properties[:mark] }
  end

  # This is only ever a parent: a package that names it is applied in Go.
  provide(:gem, parent: Puppet::Provider::Package) { include Pullet::Gems }

  autorequire(:file) { [self[:responsefile], self[:adminfile], (self[:source] if absolute_path?(self[:source]))] }
end

Puppet::Type.type(:package).class_eval do
  %i[instance status adminfile responsefile category platform root vendor description].each { |name| newparam(name) }
  newparam(:source) { validate { |source| provider.validate_source(source) } }
  newparam(:allowcdrom) { newvalues(:true, :false) }
  newparam(:enable_only, parent: Puppet::Parameter::Boolean)
  newparam(:install_only, parent: Puppet::Parameter::Boolean, required_features: :install_only)
  %i[install_options uninstall_options].each do |name|
    newparam(name, parent: Puppet::Parameter::PackageOptions, required_features: name)
  end
  newparam(:allow_virtual, boolean: true, parent: Puppet::Parameter::Boolean, required_features: :virtual_packages) do
    defaultto { !provider.class.respond_to?(:defaultto_allow_virtual) || provider.class.defaultto_allow_virtual }
  end
  { configfiles: %i[keep replace], reinstall_on_refresh: %i[false true] }.each do |name, words|
    newparam(name) do
      newvalues(*words)
      defaultto words.first
    end
  end
end
