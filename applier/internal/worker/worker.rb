# frozen_string_literal: true

# Runs a session on the host's Puppet. Requests come on descriptor 3 and replies go on 4, one JSON object a line.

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

    class << self
      def serve
        while (request = read)
          begin
            write(result: answer(request))
          rescue StandardError, ScriptError, SystemStackError => e
            write(error: e.message.dup.force_encoding(Encoding::UTF_8).scrub)
          end
        end
      end

      def read
        line = REQUESTS.gets
        line && JSON.parse(line, max_nesting: false)
      end

      def write(reply)
        REPLIES.write("#{JSON.generate(encode(reply))}\n")
      end

      private

      def answer(request)
        case request['op']
        when 'configure' then Setup.call(request['args'])
        when 'ping' then nil
        else (@session ||= Session.new).serve(*request.values_at('op', 'ref', 'args'))
        end
      end

      # Gives Puppet's rich data, in which bytes that are not UTF-8 are Binary.
      def encode(value)
        case value
        when Hash then value.transform_values { |item| encode(item) }
        when Array then value.map { |item| encode(item) }
        when String then encode_text(value.dup.force_encoding(Encoding::UTF_8))
        when Puppet::Pops::Types::PSensitiveType::Sensitive
          { __ptype: 'Sensitive', __pvalue: encode(Pullet.plain(value.unwrap)) }
        else value
        end
      end

      def encode_text(text)
        text.valid_encoding? ? text : { __ptype: 'Binary', __pvalue: [text].pack('m0') }
      end
    end
  end

  # Points Puppet's libraries at the run's modules, facts and log.
  module Setup
    class << self
      def call(config)
        modules = config['modules']
        $LOAD_PATH.concat(modules.map { |dir| File.join(dir, 'lib') })
        Puppet.initialize_settings(arguments(config))
        settings = config['settings']
        enter(settings.delete('environment'), modules)
        settings.each { |name, value| Puppet[name.to_sym] = value unless value == '' }
        forward_logs
        Facter.singleton_class.prepend(Facts, FactValues)
        nil
      end

      private

      # An installed agent's configuration is not read.
      def arguments(config)
        scratch = Dir.mktmpdir('pullet-worker')
        owner = Process.pid
        at_exit { FileUtils.rm_rf(scratch) if Process.pid == owner }
        bucket = config['bucket'].empty? ? File.join(scratch, 'clientbucket') : config['bucket']
        Puppet[:clientbucketdir] = bucket
        ['--config', File.join(scratch, 'puppet.conf'), '--codedir', scratch, '--logdir', scratch, '--rundir', scratch,
         '--statedir', scratch, '--libdir', scratch, '--default_file_terminus', 'file_server']
      end

      def enter(name, modules)
        name = 'production' unless Puppet::Node::Environment.valid_name?(name)
        environment = Puppet::Node::Environment.create(name.to_sym, modules.map { |dir| File.dirname(dir) }.uniq)
        Puppet.push_context(current_environment: environment,
                            environments: Puppet::Environments::Static.new(environment))
        Puppet.push_context(loaders: Puppet::Pops::Loaders.new(environment), rich_data: true)
      end

      def forward_logs
        Puppet::Util::Log.prepend(Sourced)
        [Puppet::Type, Puppet::Parameter].each { |source| source.prepend(Source) }
        Puppet::Util::Log.newdesttype(:pullet) do
          define_method(:handle) { |entry| Pullet.tell(entry.level, entry.message, entry.origin) }
        end
        Puppet::Util::Log.level = :info
        Puppet::Util::Log.newdestination(:pullet)
      end
    end
  end

  # Gives providers the facts of the run. The host's Facter answers only where those have nothing.
  module FactValues
    def value(query)
      known = Side.ask('fact', query)
      known.nil? ? super : known
    rescue Puppet::Error
      super # pullet cannot run that fact's code
    end
  end

  # Has a resource or attribute log as itself, and not as the text of its path.
  module Source
    def log_source
      self
    end
  end

  # Keeps the object that a log entry came from, since pullet knows its path and this side does not.
  module Sourced
    def source=(source)
      @origin ||= source # the logger sets it again, as text
      super
    end

    def origin
      @origin unless @origin == 'Puppet'
    end
  end

  # Tells pullet when code sets an attribute of a resource that is applied there.
  module Watched
    def []=(name, value)
      super
      Side.ask('amend', ref, name, value)
    end
  end

  # What differs from the built-in interpreter.
  module Side
    class << self
      def ask(question, *arguments)
        Channel.write(question: question, args: Pullet.plain(arguments))
        answer = Channel.read or exit!
        answer['error'] ? raise(Puppet::Error, answer['error']) : answer['result']
      end

      def catalog
        @catalog ||= Puppet::Resource::Catalog.new(Puppet[:certname], Puppet.lookup(:current_environment))
      end

      def decode(data)
        value = Puppet::Pops::Serialization::FromDataConverter.convert(data, allow_unresolved: true)
        value.is_a?(Puppet::Pops::Types::PBinaryType::Binary) ? value.binary_buffer : value
      end

      # pullet has validated its own resources. One that Puppet cannot model still has a name to refer to.
      def show(specs)
        Puppet::Util::Log.level = :crit
        specs.each do |spec|
          modelled = spec['kind'] == 'native' && model(spec, spec['type'].downcase)
          model(spec.merge('params' => {}), :component) unless modelled
        end
        catalog.make_default_resources
      ensure
        Puppet::Util::Log.level = :info
      end

      def validating
        yield
      end

      # Puppet can apply whatever its types generate.
      def for_engine(_resource); end

      private

      def model(spec, type)
        declared = Resources.build(spec)
        declared.catalog = catalog
        catalog.add_resource(Puppet::Type.type(type).new(declared).extend(Watched))
      rescue StandardError, ScriptError
        nil
      end
    end
  end
end
