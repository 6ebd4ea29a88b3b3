# frozen_string_literal: true

# What Ruby sees of the resources that it does not apply.
module Pullet
  # A resource that something else applies, as Ruby sees it. It costs little until its attributes are read.
  class Mirror < Puppet::Type
    # One attribute of a Mirror.
    Attribute = Struct.new(:name, :value) { alias_method :should, :value }

    attr_reader :type, :declared

    # One that code has made itself has its attributes. One of the catalog asks the engine for them.
    def initialize(type, title, declared = nil) # rubocop:disable Lint/MissingSuper
      @type = type.downcase.to_sym
      @title = title
      @ref = "#{type}[#{title}]"
      @declared = declared
      @catalog = Side.catalog
    end

    def class
      Puppet::Type.type(@type) || Component
    end

    def is_a?(other)
      other.is_a?(Class) && other < Puppet::Type && other != Mirror ? other.name == @type : super
    end
    alias kind_of? is_a?
    alias instance_of? is_a?

    def to_hash
      view['attributes'].to_h { |name, value| [name.to_sym, munged(name, value)] }
    end
    alias original_parameters to_hash

    def [](name)
      name = name.to_s
      name = view['namevar'] if name == 'name'
      munged(name, view['attributes'][name])
    end
    alias value []
    alias should []

    def []=(name, value)
      @view = nil
      @declared ? @declared[name.to_sym] = value : Side.ask('amend', ref, name, value)
    end

    def parameters
      to_hash.to_h { |name, value| [name, Attribute.new(name, value)] }
    end

    def parameter(name)
      parameters[name.to_sym]
    end
    alias property parameter

    def propertydefined?(name)
      !self[name].nil?
    end

    %w[file line noop].each { |detail| define_method(detail) { view[detail] } }
    alias noop? noop

    def tags
      Set.new(view['tags'])
    end

    def managed?
      true
    end

    def provider
      NativeProvider.new(self)
    end

    def retrieve
      Puppet::Resource.new(self.class, title, parameters: provider.properties)
    end
    alias to_resource retrieve

    def refresh
      provider.restart
    end

    private

    def view
      @view ||= Side.ask('view', ref, @declared)
    end

    def munged(name, value)
      return Array(value).flatten.map { |ref| Puppet::Resource.new(ref) } if value && RELATIONS.key?(name.to_sym)

      view['words'].include?(name) ? value.to_s.to_sym : Resources.decode(value)
    end
  end

  # The class of a class, a stage or a defined resource.
  Component = Puppet::Type.newtype(:component) { newparam(:name) }

  # Lets Ruby read and change a native resource at once, as it would through one of Puppet's providers.
  class NativeProvider < Puppet::Provider
    ACTIONS = {
      start: { ensure: 'running' }, stop: { ensure: 'stopped' }, enable: { enable: true }, disable: { enable: false },
      install: {}, create: {}, update: { ensure: 'latest' }, uninstall: { ensure: 'absent' },
      destroy: { ensure: 'absent' }, purge: { ensure: 'purged' }
    }.freeze

    @name = :pullet

    ACTIONS.each do |action, change|
      define_method(action) { Side.ask('converge', resource.ref, change.empty? ? declared : steering.merge(change)) }
    end

    def restart
      Side.ask('refresh', resource.ref, steering)
    end

    def properties
      Side.ask('read', resource.ref, steering).to_h do |name, value|
        [name.to_sym, %w[ensure enable].include?(name) && value.to_s.match?(/\A[a-z]+\z/) ? value.to_s.to_sym : value]
      end
    end

    def query
      properties if exists?
    end

    def exists?
      !%i[absent purged].include?(status)
    end

    def status
      properties[:ensure]
    end

    def enabled?
      properties[:enable]
    end

    def method_missing(method, *)
      return properties.fetch(method, :absent) if resource.class.validproperty?(method)

      __refuse__("the method #{method} of a provider of the native type #{resource.type}")
    end

    def respond_to_missing?(method, *)
      resource.class.validproperty?(method) ? true : false
    end

    private

    def declared
      { ensure: 'present' }.merge(resource.to_hash)
    end

    # What says how to act, as against what is to be.
    def steering
      resource.to_hash.reject { |name, _| resource.class.validproperty?(name) }
    end
  end

  # Has Puppet's own types give Mirrors, unless a module's provider is asked for.
  module Mirroring
    def new(declared, *)
      return super if !declared.is_a?(Hash) || !Pullet.core?(name) || ruby_provider?(declared)

      mirror(hash2resource(declared))
    end

    def instances
      return super unless Pullet.core?(name)

      Side.ask('list', name).map { |title| new(title: title) }
    end

    def ===(other)
      other.is_a?(self)
    end

    private

    def mirror(given)
      unknown = given.keys.find { |attribute| !validattr?(attribute) }
      raise Puppet::Error, "no parameter named '#{unknown}'" if unknown

      Mirror.new(given.type, given.title, given.parameters)
    end

    def ruby_provider?(attributes)
      provider = attributes[:provider] || attributes['provider']
      provider.is_a?(Puppet::Provider) || (provider && Pullet.plugin_path("puppet/provider/#{name}/#{provider}"))
    end
  end
  Puppet::Type.singleton_class.prepend(Mirroring)

  # Reports whether a type is native and no module's Ruby stands for it.
  def self.core?(name)
    (@core ||= {}).fetch(name) do
      native = name && name != :resources && schema(name)
      @core[name] = native && (native[:core] || !plugin_path("puppet/type/#{name}"))
    end
  end
end
