# frozen_string_literal: true

# Answers the engine's requests about Ruby resources. It runs unchanged on the built-in interpreter and, in the
# worker, on Puppet's own libraries. What differs between the two is in Pullet::Side.
module Pullet
  RELATIONS = { require: :source, subscribe: :source, before: :target, notify: :target }.freeze

  # Reduces a value to data.
  def self.plain(value)
    case value
    when Hash then value.to_h { |key, item| [key.to_s, plain(item)] }
    when Array then value.map { |item| plain(item) }
    when String, Integer, Float, true, false, nil, Puppet::Pops::Types::PSensitiveType::Sensitive then value
    else value.to_s
    end
  end

  # Sends a message on. The engine knows the path of a resource, so only its reference is given.
  def self.tell(level, message, origin)
    owner = origin.is_a?(Puppet::Parameter) || origin.is_a?(Puppet::Provider) ? origin.resource : origin
    entry = { level: level, message: message.to_s, ref: (owner.ref if owner.is_a?(Puppet::Type)) }
    entry[:property] = origin.name if origin.is_a?(Puppet::Parameter)
    entry[:source] = origin.to_s unless origin.is_a?(Puppet::Parameter) || origin.is_a?(Puppet::Type)
    Side.ask('log', entry)
  end

  # Facter, as far as a provider uses it. A fact is read again after a flush, as the run may have changed it.
  module Facts
    Fact = Struct.new(:name) do
      define_method(:value) { Facter.value(name) }
      define_method(:flush) { Side.ask('fact flush', name) }
    end

    def fact(name)
      name = name.to_s.downcase
      Fact.new(name.to_sym) if !value(name).nil? || Side.ask('fact defined', name)
    end
    alias [] fact

    %i[flush clear reset].each { |method| define_method(method) { Side.ask('fact flush', '') } }
  end

  # Turns declarations into Puppet's resources, and describes those.
  module Resources
    PATHS = %i[path target incl context].freeze

    class << self
      def build(spec)
        resource = Puppet::Resource.new(spec['type'], spec['title'])
        resource.file, resource.line = spec.values_at('file', 'line')
        spec['tags']&.each { |tag| resource.tag_if_valid(tag) }
        spec['params'].each { |name, data| assign(resource, name.to_sym, decode(data)) }
        resource
      end

      def decode(data)
        pending = data.is_a?(Hash) && data['__pending']
        pending ? Puppet::Pops::Evaluator::DeferredValue.new(-> {}) : Side.decode(data)
      end

      def describe(resource)
        { type: resource.type, title: resource.title, identity: identity(resource), edits: edits(resource),
          refreshes: resource.respond_to?(:refresh), self_refresh: resource.self_refresh?,
          generates: resource.respond_to?(:generate), expands: resource.respond_to?(:eval_generate),
          depth_first: resource.depthfirst?, removing: resource.deleting? }
      end

      def metaparameters(resource)
        (RELATIONS.keys + %i[noop schedule loglevel]).to_h { |name| [name, resource[name]] }.compact
      end

      # Reads a resource from the system, with each property that it could manage.
      def state(resource)
        return resource.rsapi_current_state.reject { |name, _| name == :title } if resource.respond_to?(:rsapi_title)

        resource.class.properties.each { |property| resource.newattr(property) }
        resource.to_resource.prune_parameters(parameters_to_include: [:provider]).parameters
      end

      private

      def assign(resource, name, value)
        if value.is_a?(Puppet::Pops::Types::PSensitiveType::Sensitive)
          resource.sensitive_parameters += [name]
          value = value.unwrap
        end
        resource[name] = value
      end

      def identity(resource)
        key = resource.uniqueness_key
        key.first.to_s if resource.isomorphic? && key.size == 1
      end

      # A guess at the files that a resource writes into, so that their diffs can be withheld.
      def edits(resource)
        paths = PATHS.filter_map { |name| resource.value(name) }.grep(String).grep(%r{\A/})
        paths.map { |path| path.delete_prefix('/files').chomp('/') }.uniq
      end
    end
  end

  # Compares one resource with the system, and changes it a property at a time. As in Puppet, all
  # is read first, but a property is compared only once those before it have been changed.
  class Comparison
    def initialize(resource)
      @resource = resource
      @current = resource.retrieve_resource.to_hash
      @unseen = resource.properties
      @failures = {}
    end

    # Describes the next property that differs, or gives nil. A change of ensure comes alone.
    def next_change
      while (property = @unseen.shift)
        differs = differs?(property)
        @unseen.clear if property.name == :ensure && (differs || !@resource.present?(@current))
        return describe(property) if differs
      end
    end

    def sync(name)
      raise @failures[name.to_sym] if @failures[name.to_sym]

      property = @resource.property(name)
      property.sync
      message(property)
    end

    private

    # An error here fails that property alone.
    def differs?(property)
      return false unless property.name == :ensure || @resource.present?(@current)

      property.should && !property.safe_insync?(@current[property.name])
    rescue StandardError => e
      raise if property.noop

      @failures[property.name] = e
    end

    def describe(property)
      wanted = property.should
      { property: property.name, secret: property.sensitive,
        from: shown { property.is_to_s(@current[property.name]) }, to: shown { property.should_to_s(wanted) },
        message: (message(property) if property.noop),
        absorbs: property.class.value_collection.match?(wanted)&.invalidate_refreshes }
    end

    # Puppet asks for these texts only if the change fails, so a type may never have had them tried.
    def shown
      yield.to_s
    rescue StandardError
      'unknown'
    end

    def message(property)
      property.sensitive ? '' : property.change_to_s(@current[property.name], property.should).to_s
    end
  end

  # Has each provider class read all its instances at once, just before the first is needed.
  class Prefetcher
    def initialize(resources)
      @resources = resources
      @succeeded = {}
    end

    # Reports whether the resource's provider has what it needs.
    def prefetch(resource)
      provider = resource.provider.class
      @succeeded.fetch(provider) do
        @succeeded[provider] = !provider.respond_to?(:prefetch) || attempt(resource.class, provider)
      end
    end

    def finish
      @succeeded.each_key { |provider| provider.post_resource_eval if provider.respond_to?(:post_resource_eval) }
    end

    private

    def attempt(type, provider)
      provider.prefetch(served_by(type, provider).to_h { |resource| [resource.name, resource] })
      true
    rescue StandardError, LoadError => e
      Puppet.err("Could not prefetch #{type.name} provider '#{provider.name}': #{e}")
      false
    end

    # A resource that had no suitable provider when it was declared gets the default now.
    def served_by(type, provider)
      of_type = @resources.each_value.select { |resource| resource.instance_of?(type) }
      unserved = of_type.reject(&:provider)
      unserved.each { |one| one.provider = provider.name } if unserved.any? && provider == type.defaultprovider
      of_type.select { |resource| resource.provider.instance_of?(provider) }
    end
  end

  # The requests that make resources.
  module Declaring
    def declare(specs)
      own, others = specs.partition { |spec| spec['kind'] == 'own' }
      Side.show(others)
      made = own.map { |spec| checked { add(spec) } }
      made.map { |resource| resource.is_a?(Hash) ? resource : checked { complete(resource) } }
    end

    # Sets what was Deferred, and what the engine names.
    def update(spec)
      resolved = Resources.build(spec)
      pending = @resource.parameters.select { |_, one| one.value.is_a?(Puppet::Pops::Evaluator::DeferredValue) }
      (pending.keys | spec['changed'].map(&:to_sym)).each { |name| take(resolved, name) }
      @resource.validate_resource
      nil
    end

    def generate
      adopt(@resource.generate)
    end

    def expand
      prefetch
      adopt(@resource.eval_generate)
    end

    # Lists the automatic relationships, and the declared ones, since a type may have added to those.
    def relate
      RELATIONS.flat_map do |relation, far_end|
        automatic = @resource.send("auto#{relation}", Side.catalog).map(&far_end)
        (automatic + Array(@resource[relation])).map { |other| { relation: relation, ref: other.ref } }
      end
    end

    private

    def add(spec)
      type = Puppet::Type.type(spec['type'].downcase)
      raise Puppet::Error, "Resource type '#{spec['type']}' was not found" unless type

      declared = Resources.build(spec)
      declared.catalog = Side.catalog
      @resources[declared.ref] = type.new(declared).tap { |resource| Side.catalog.add_resource(resource) }
    end

    def complete(resource)
      resource.eachparameter { |parameter| parameter.post_compile if parameter.respond_to?(:post_compile) }
      unready = checked { resource.pre_run_check && nil }
      Resources.describe(resource).merge(unready: unready && unready[:error])
    end

    def checked(&block)
      Side.validating(&block)
    rescue StandardError, ScriptError => e
      { error: e.message.sub(/ \((file|line): [^()]*\)\z/, '') }
    end

    def take(resolved, name)
      value = resolved[name]
      return @resource.delete(name) if value.nil?

      secret = resolved.sensitive_parameters.include?(name)
      wrapped = secret && @resource.respond_to?(:rsapi_title)
      @resource[name] = wrapped ? Puppet::Pops::Types::PSensitiveType::Sensitive.new(value) : value
      @resource.parameter(name)&.sensitive = true if secret
    end

    # A resource that is in the catalog already stands for one that is generated with its name.
    def adopt(generated)
      [generated].flatten.compact.map do |resource|
        known = Side.catalog.resource(resource.ref)
        next { type: known.type, title: known.title } if known

        Side.for_engine(resource) || adopt_own(resource)
      end
    end

    def adopt_own(resource)
      resource.merge_tags_from(@resource)
      Side.catalog.add_resource(resource)
      @resources[resource.ref] = resource
      complete(resource).merge(own: true, params: Resources.metaparameters(resource))
    end
  end

  # Has a method for each request.
  class Session
    include Declaring

    def initialize
      @resources = {}
      @prefetcher = Prefetcher.new(@resources)
    end

    def serve(request, ref, arguments)
      @resource = @resources[ref]
      Pullet.plain(public_send(request, *[arguments].compact))
    end

    def suitable
      return true if @resource.suitable?
      return false unless @resource.provider

      raise "Provider #{@resource.provider.class.name} is not functional on this host"
    end

    def plan
      return { unfetched: true } unless prefetch

      @comparison = Comparison.new(@resource)
      { change: next_change }
    end

    def next_change
      @comparison.next_change
    end

    def sync(name)
      @comparison.sync(name)
    end

    def flush
      @resource.flush
      nil
    end

    def refresh
      @resource.refresh
      nil
    end

    def read
      prefetch
      Resources.state(@resource)
    end

    def list(name)
      type = Puppet::Type.type(name.downcase) or raise 'no module has it'
      type.instances.map { |resource| { title: resource.title, state: Resources.state(resource) } }
    end

    def finish
      @prefetcher.finish
      nil
    end

    private

    def prefetch
      raise "Could not find a suitable provider for #{@resource.type}" unless @resource.provider || suitable

      @prefetcher.prefetch(@resource)
    end
  end
end
