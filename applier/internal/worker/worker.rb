# frozen_string_literal: true

# Answers pullet's requests about Ruby resources, one JSON object a line: requests on
# descriptor 3, replies on 4. Types are given as inline RBS.

begin
  require 'json'
  require 'tmpdir'
  require 'puppet'
  # What an agent has loaded by the time that it applies, providers use without asking.
  require 'puppet/configurer'
  require 'puppet/file_serving/content'
  require 'puppet/file_serving/metadata'
rescue LoadError
  exit 3
end

module Pullet
  # The pipes to pullet.
  module Channel
    REQUESTS = IO.new(3, 'r:utf-8')
    REPLIES = IO.new(4, 'w')
    [REQUESTS, REPLIES].each { |io| io.close_on_exec = true }
    REPLIES.sync = true

    # @rbs (Hash[Symbol, untyped]) -> void
    def self.write(reply)
      REPLIES.write("#{JSON.generate(plain(reply))}\n")
    end

    # Reduces a value to what JSON can carry. A Sensitive prints as redacted.
    # @rbs (untyped) -> untyped
    def self.plain(value)
      case value
      when Hash then value.to_h { |key, item| [plain(key.to_s), plain(item)] }
      when Array then value.map { |item| plain(item) }
      when Integer, true, false, nil then value
      else value.to_s.dup.force_encoding(Encoding::UTF_8).scrub
      end
    end
  end

  # Points Puppet's libraries at the run's modules and log.
  module Setup
    class << self
      # @rbs (Hash[String, untyped]) -> void
      def call(config)
        modules = config['modules'] || []
        $LOAD_PATH.concat(modules.map { |dir| File.join(dir, 'lib') })
        Puppet.initialize_settings(arguments(config))
        %i[certname noop show_diff].zip(config.values_at('certname', 'noop', 'show_diff')) do |name, value|
          Puppet[name] = value unless value == ''
        end
        forward_logs
        enter(config['environment'], modules)
      end

      private

      # Nothing of an installed agent's configuration or state is used.
      # @rbs (Hash[String, untyped]) -> Array[String]
      def arguments(config)
        scratch = Dir.mktmpdir('pullet-worker')
        owner = Process.pid
        at_exit { FileUtils.rm_rf(scratch) if Process.pid == owner }
        state = config['state_dir'].empty? ? scratch : config['state_dir']
        ['--confdir', scratch, '--codedir', scratch, '--vardir', scratch, '--logdir', scratch, '--rundir', scratch,
         '--clientbucketdir', File.join(state, 'clientbucket'), '--default_file_terminus', 'file_server']
      end

      # @rbs (String, Array[String]) -> void
      def enter(name, modules)
        name = 'production' unless Puppet::Node::Environment.valid_name?(name)
        environment = Puppet::Node::Environment.create(name.to_sym, modules.map { |dir| File.dirname(dir) }.uniq)
        Puppet.push_context(current_environment: environment,
                            environments: Puppet::Environments::Static.new(environment))
        Puppet.push_context(loaders: Puppet::Pops::Loaders.new(environment), rich_data: true)
      end

      # @rbs () -> void
      def forward_logs
        Puppet::Util::Log.prepend(Sourced)
        [Puppet::Type, Puppet::Parameter].each { |source| source.prepend(Source) }
        Puppet::Util::Log.newdesttype(:pullet) do
          define_method(:handle) { |entry| Channel.write(log: entry.for_pullet) }
        end
        Puppet::Util::Log.level = :info
        Puppet::Util::Log.newdestination(:pullet)
      end
    end
  end

  # Has a resource or attribute log as itself, and not as the text of its path.
  module Source
    # @rbs () -> self
    def log_source
      self
    end
  end

  # Keeps the object that a log entry came from, since pullet knows its path and this side does not.
  module Sourced
    # @rbs (untyped) -> void
    def source=(source)
      @origin ||= source # the logger sets it again, as text
      super
    end

    # @rbs () -> Hash[Symbol, untyped]
    def for_pullet
      owner = @origin.respond_to?(:resource) ? @origin.resource : @origin
      property = @origin.name if @origin.is_a?(Puppet::Parameter)
      { level: level, message: message, ref: (owner.ref if owner.is_a?(Puppet::Type)), property: property }
    end
  end

  # Turns declarations into Puppet's resources, and describes those.
  module Resources
    RELATIONSHIPS = %i[before require notify subscribe].freeze
    PATHS = %i[path target incl context].freeze

    class << self
      # @rbs (Hash[String, untyped]) -> Puppet::Resource
      def build(spec)
        resource = Puppet::Resource.new(spec['type'], spec['title'], environment: Puppet.lookup(:current_environment))
        resource.file, resource.line = spec.values_at('file', 'line')
        spec['tags']&.each { |tag| resource.tag_if_valid(tag) }
        spec['params'].each { |name, data| assign(resource, name.to_sym, decode(data)) }
        resource
      end

      # @rbs (untyped) -> untyped
      def decode(data)
        return Puppet::Pops::Evaluator::DeferredValue.new(-> {}) if data.is_a?(Hash) && data['__ptype'] == 'Pending'

        value = Puppet::Pops::Serialization::FromDataConverter.convert(data, allow_unresolved: true)
        value.is_a?(Puppet::Pops::Types::PBinaryType::Binary) ? value.binary_buffer : value
      end

      # @rbs (Puppet::Type) -> Hash[Symbol, untyped]
      def describe(resource)
        { type: resource.type, title: resource.title, identity: identity(resource), edits: edits(resource),
          refreshes: resource.respond_to?(:refresh), self_refresh: resource.self_refresh? ? true : false,
          generates: resource.respond_to?(:generate), expands: resource.respond_to?(:eval_generate),
          depth_first: resource.depthfirst?, removing: resource.deleting? ? true : false }
      end

      # @rbs (Puppet::Type) -> Hash[Symbol, untyped]
      def metaparameters(resource)
        (RELATIONSHIPS + %i[noop schedule loglevel]).to_h { |name| [name, resource[name]] }.compact
      end

      # @rbs (Puppet::Type) -> Hash[Symbol, untyped]
      def state(resource)
        resource.to_resource.prune_parameters(parameters_to_include: [:provider]).parameters
      end

      private

      # @rbs (Puppet::Resource, Symbol, untyped) -> void
      def assign(resource, name, value)
        if value.is_a?(Puppet::Pops::Types::PSensitiveType::Sensitive)
          resource.sensitive_parameters += [name]
          value = value.unwrap
        end
        resource[name] = value
      end

      # @rbs (Puppet::Type) -> String?
      def identity(resource)
        key = resource.uniqueness_key
        key.first.to_s if resource.isomorphic? && key.size == 1
      end

      # A guess at the files that a resource writes into, so that their diffs can be withheld.
      # @rbs (Puppet::Type) -> Array[String]
      def edits(resource)
        paths = PATHS.filter_map { |name| resource.value(name) }.grep(%r{\A/})
        paths.map { |path| path.delete_prefix('/files').chomp('/') }.uniq
      end
    end
  end

  # Compares one resource with the system, and changes it a property at a time.
  class Comparison
    # @rbs (Puppet::Type) -> void
    def initialize(resource)
      @resource = resource
      @current = resource.retrieve_resource.to_hash
    end

    # @rbs () -> Array[Hash[Symbol, untyped]]
    def changes
      existence = @resource.property(:ensure)
      return [describe(existence)] if existence && differs?(existence)
      return [] unless @resource.present?(@current)

      (@resource.properties - [existence]).select { |property| differs?(property) }.map { |found| describe(found) }
    end

    # @rbs (String) -> String
    def sync(name)
      property = @resource.property(name)
      property.sync
      message(property)
    end

    private

    # @rbs (Puppet::Property) -> boolish
    def differs?(property)
      property.should && !property.safe_insync?(@current[property.name])
    end

    # @rbs (Puppet::Property) -> Hash[Symbol, untyped]
    def describe(property)
      { property: property.name, secret: property.sensitive ? true : false,
        from: property.is_to_s(@current[property.name]).to_s, to: property.should_to_s(property.should).to_s,
        message: (message(property) if property.noop), absorbs: property.event.invalidate_refreshes ? true : false }
    end

    # @rbs (Puppet::Property) -> String
    def message(property)
      property.sensitive ? '' : property.change_to_s(@current[property.name], property.should).to_s
    end
  end

  # The Ruby side's copy of the catalog.
  class Catalog
    # @rbs @resources: Puppet::Resource::Catalog
    attr_reader :resources

    # @rbs () -> void
    def initialize
      @resources = Puppet::Resource::Catalog.new(Puppet[:certname], Puppet.lookup(:current_environment))
    end

    # @rbs (Array[Hash[String, untyped]]) -> Array[Hash[Symbol, untyped]]
    def declare(specs)
      own, others = specs.partition { |spec| spec['kind'] == 'own' }
      others.each { |spec| show(spec) }
      added = own.map { |spec| checked { add(spec) } }
      @resources.make_default_resources
      added.map { |resource| resource.is_a?(Hash) ? resource : checked { finish(resource) } }
    end

    # @rbs (Puppet::Type, untyped) -> Array[Hash[Symbol, untyped]]
    def adopt(parent, generated)
      [generated].flatten.compact.map do |resource|
        known = @resources.resource(resource.ref)
        unless known
          resource.merge_tags_from(parent)
          @resources.add_resource(resource)
        end
        Resources.describe(known || resource).merge(params: Resources.metaparameters(resource))
      end
    end

    private

    # @rbs (Hash[String, untyped], ?untyped) -> Puppet::Type
    def add(spec, type = Puppet::Type.type(spec['type'].downcase))
      raise Puppet::Error, "Resource type '#{spec['type']}' was not found" unless type

      declared = Resources.build(spec)
      declared.catalog = @resources
      type.new(declared).tap { |resource| @resources.add_resource(resource) }
    end

    # pullet has validated its own resources. One that Puppet cannot model still has a name to refer to.
    # @rbs (Hash[String, untyped]) -> void
    def show(spec)
      Puppet::Util::Log.level = :crit
      return if spec['kind'] == 'native' && !checked { add(spec) }.is_a?(Hash)

      checked { add(spec.merge('params' => {}), Puppet::Type.type(:component)) }
    ensure
      Puppet::Util::Log.level = :info
    end

    # @rbs (Puppet::Type) -> Hash[Symbol, untyped]
    def finish(resource)
      resource.eachparameter { |parameter| parameter.post_compile if parameter.respond_to?(:post_compile) }
      resource.pre_run_check
      Resources.describe(resource)
    end

    # @rbs () { () -> untyped } -> untyped
    def checked
      yield
    rescue StandardError, ScriptError => e
      { error: e.message.sub(/ \((file|line): [^()]*\)\z/, '') }
    end
  end

  # Has a method for each request.
  class Session
    RELATIONS = { require: :source, subscribe: :source, before: :target, notify: :target }.freeze

    # @rbs () -> void
    def serve
      Channel::REQUESTS.each_line do |line|
        request = JSON.parse(line, max_nesting: false)
        @resource = request['ref'] && @catalog.resources.resource(request['ref'])
        Channel.write(result: public_send(request['op'], *[request['args']].compact))
      rescue StandardError, ScriptError, SystemStackError => e
        Channel.write(error: e.message)
      end
    end

    # @rbs (Hash[String, untyped]) -> nil
    def configure(config)
      Setup.call(config)
      @catalog = Catalog.new
      @providers = []
      nil
    end

    # @rbs (Array[Hash[String, untyped]]) -> Array[Hash[Symbol, untyped]]
    def declare(specs)
      @catalog.declare(specs)
    end

    # @rbs (Hash[String, untyped]) -> nil
    def update(spec)
      resolved = Resources.build(spec)
      @resource.parameters.each do |name, parameter|
        next unless parameter.value.is_a?(Puppet::Pops::Evaluator::DeferredValue)

        resolved[name].nil? ? @resource.delete(name) : @resource[name] = resolved[name]
        parameter.sensitive = true if resolved.sensitive_parameters.include?(name)
      end
      @resource.validate_resource
      nil
    end

    # @rbs () -> Array[Hash[Symbol, untyped]]
    def generate
      @catalog.adopt(@resource, @resource.generate)
    end

    # @rbs () -> Array[Hash[Symbol, untyped]]
    def expand
      prefetch
      @catalog.adopt(@resource, @resource.eval_generate)
    end

    # @rbs () -> Array[Hash[Symbol, untyped]]
    def relate
      RELATIONS.flat_map do |relation, far_end|
        @resource.public_send(:"auto#{relation}", @catalog.resources).map do |edge|
          type, title = Puppet::Resource.type_and_title(edge.public_send(far_end).ref, nil)
          { relation: relation, type: type, title: title }
        end
      end
    end

    # @rbs () -> bool
    def suitable
      return true if @resource.suitable?
      return false unless @resource.provider

      raise "Provider #{@resource.provider.class.name} is not functional on this host"
    end

    # @rbs () -> Hash[Symbol, untyped]
    def plan
      return { unfetched: true } unless prefetch

      @comparison = Comparison.new(@resource)
      { changes: @comparison.changes }
    end

    # @rbs (String) -> String
    def sync(name)
      @comparison.sync(name)
    end

    # @rbs () -> nil
    def flush
      @resource.flush
      nil
    end

    # @rbs () -> nil
    def refresh
      @resource.refresh
      nil
    end

    # @rbs () -> Hash[Symbol, untyped]
    def read
      prefetch
      @resource.class.properties.each { |property| @resource.newattr(property) }
      Resources.state(@resource)
    end

    # @rbs (String) -> Array[Hash[Symbol, untyped]]
    def list(name)
      type = Puppet::Type.type(name.downcase) or raise 'no module has it'
      type.instances.map { |resource| { title: resource.title, state: Resources.state(resource) } }
    end

    # @rbs () -> nil
    def finish
      @providers.each { |provider| provider.post_resource_eval if provider.respond_to?(:post_resource_eval) }
      nil
    end

    private

    # @rbs () -> bool
    def prefetch
      raise "Could not find a suitable provider for #{@resource.type}" unless suitable

      provider = @resource.provider.class
      @providers |= [provider]
      @transaction ||= Puppet::Transaction.new(@catalog.resources, nil, nil)
      @transaction.prefetch_if_necessary(@resource)
      !@transaction.prefetch_failed_providers[@resource.type][provider.name]
    end
  end
end

Pullet::Session.new.serve
