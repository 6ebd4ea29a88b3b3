# frozen_string_literal: true

module RSpec
  module Puppet
    # Writes Ruby values as Puppet code.
    module Source
      module_function

      def value(given)
        case given
        when Hash then "{ #{given.map { |key, item| "#{value(key)} => #{value(item)}" }.join(', ')} }"
        when Array then "[ #{given.map { |item| value(item) }.join(', ')} ]"
        when :undef, :default then given.to_s
        else (given.is_a?(Symbol) ? given.to_s : given).inspect.gsub('$') { '\$' }
        end
      end

      def attributes(parameters)
        parameters.to_a.map { |name, given| "#{name} => #{value(given)}" }.join(', ')
      end

      def title(given)
        return "[#{given.map { |each| title(each) }.join(', ')}]" if given.is_a?(Array)

        given.include?("'") ? given.inspect : "'#{given}'"
      end
    end

    # Gathers a compile's inputs from an example's lets and the configuration.
    class Inputs
      UNSUPPORTED = %i[disable_module_hiera use_fixture_spec_hiera].freeze

      def initialize(example, node)
        @example = example
        @node = node
        @settings = RSpec.configuration
      end

      # With no declaration there is only the pre-condition, as for a function.
      def for(declaration)
        refuse_unsupported_settings
        { 'code' => code_around(declaration), 'node' => let(:node) || @node }.merge(environment, host, strictness)
      end

      private

      def refuse_unsupported_settings
        UNSUPPORTED.each { |name| __refuse__("the setting #{name}") if @settings.public_send(name) }
        __refuse__('the setting fixture_hiera_configs') unless @settings.fixture_hiera_configs.empty?
      end

      def code_around(declaration)
        parts = [let(:pre_condition)]
        parts = [main_manifest, *parts, declaration, let(:post_condition)] if declaration
        parts.flatten.compact.join("\n")
      end

      def let(name)
        @example.public_send(name) if @example.respond_to?(name)
      end

      def setting(name)
        @example.respond_to?(name) ? @example.public_send(name) : @settings.public_send(name)
      end

      def folders(path)
        path.to_s.split(':').reject { |each| each == '/dev/null' }.map { |each| File.expand_path(each) }
      end

      def fixtures(name)
        folders(setting(:environmentpath)).map { |each| File.join(each, 'fixtures', name) }
      end

      def main_manifest
        path = @settings.manifest || fixtures('manifests').find { |each| File.exist?(each) }
        return '' unless path && File.exist?(path)

        files = File.directory?(path) ? Dir[File.join(path, '*.pp')].sort : [path]
        files.map { |file| File.read(file) }.join("\n")
      end

      def environment
        { 'environment' => @example.environment.to_s,
          'modules' => @settings.module_path ? folders(@settings.module_path) : fixtures('modules'),
          'hiera' => folders(Changes.setting(:hiera_config, setting(:hiera_config))).first }
      end

      def host
        { 'default_facts' => @settings.default_facts, 'facts' => let(:facts),
          'named' => @example.respond_to?(:node) && @settings.derive_node_facts_from_nodename,
          'ipv6' => @settings.facter_implementation.to_sym == :facter,
          'parameters' => @settings.default_node_params.merge(let(:node_params) || {}),
          'extensions' => @settings.default_trusted_facts.merge(let(:trusted_facts) || {}),
          'external' => @settings.default_trusted_external_data.merge(let(:trusted_external_data) || {}) }
      end

      def strictness
        { 'strict' => Changes.setting(:strict, :error).to_s,
          'strict_variables' => Changes.setting(:strict_variables, setting(:strict_variables)) }
      end
    end

    # What every kind of group has.
    module Support
      def subject
        -> { catalogue }
      end

      def environment
        'rp_env'
      end

      def class_name
        self.class.top_level_description.downcase
      end

      def ref(type, title)
        RawString.new("#{type}['#{title}']")
      end

      def sensitive(value)
        Sensitive.new(value)
      end

      private

      def __inputs(declaration, node = Native.certname)
        Inputs.new(self, node).for(declaration)
      end

      # A stub may change what the same inputs give, so with one the catalog is not shared.
      def __compile(inputs, exported: false, tested: nil)
        shareable = !Mocks.active? && Changes.functions.empty?
        Catalog.new(Native.compile(inputs, Changes.functions, shareable, exported)).tap do |made|
          Native.note_coverable(made.handle, *tested) if tested
        end
      end
    end

    # The groups whose subject is a catalog. Each says what it compiles, and what it tests.
    module CatalogExampleGroup
      include Support
      include ManifestMatchers

      def catalogue
        @catalogue ||= __compile(__own_inputs, tested: __tested)
      end

      def exported_resources
        -> { __compile(__own_inputs, exported: true, tested: __tested) }
      end

      private

      def __parameters
        Source.attributes(respond_to?(:params) ? params : nil)
      end
    end

    # spec/classes.
    module ClassExampleGroup
      include CatalogExampleGroup

      private

      def __own_inputs
        parameters = __parameters
        __inputs(parameters.empty? ? "include #{class_name}" : "class { '#{class_name}': #{parameters} }")
      end

      def __tested
        [class_name, "Class[#{class_name}]"]
      end
    end

    # spec/defines.
    module DefineExampleGroup
      include CatalogExampleGroup

      private

      def __own_inputs
        __inputs("#{class_name} { #{Source.title(title)}: #{__parameters} }")
      end

      def __tested
        [class_name, "#{class_name}[#{title}]"]
      end
    end

    # spec/hosts.
    module HostExampleGroup
      include CatalogExampleGroup

      private

      def __own_inputs
        __inputs('', class_name)
      end

      def __tested
        ['', '']
      end
    end

    # spec/type_aliases.
    module TypeAliasExampleGroup
      include Support

      def catalogue(value)
        code = "$test = #{Source.value(value)}\nassert_type(#{self.class.top_level_description}, $test)"
        __compile(__inputs(code, class_name))
      end

      def subject
        ->(value) { catalogue(value) }
      end

      def allow_value(*values)
        AllowValue.new(values)
      end
      alias allow_values allow_value
    end

    # spec/functions.
    module FunctionExampleGroup
      include Support
      include ManifestMatchers

      def subject
        @subject ||= find_function
      end

      def find_function(name = self.class.top_level_description)
        found, object = scope && Native.find_function(name)
        Function.new(name, scope, object) if found
      end

      def scope
        @scope ||= Native.open_scope(__inputs(nil), Changes.functions)
      end

      def call_function(name, *arguments)
        scope.call_function(name, arguments)
      end

      # It shows what the function has added.
      def catalogue
        Catalog.new(scope && Native.open_catalog)
      end

      def run
        Run.new
      end
    end

    # spec/types.
    module TypeExampleGroup
      include Support

      def be_valid_type
        __refuse__('the matcher be_valid_type')
      end
    end
  end
end
