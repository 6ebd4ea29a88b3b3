# frozen_string_literal: true

require 'pullet/parameter/values'

module Puppet
  # One attribute of one resource. Each attribute of a type is a subclass.
  class Parameter
    include Util
    include Util::Errors
    include Util::Logging

    # What the block of newparam or newproperty may say.
    module Declaration
      include Util
      include Util::Docs

      attr_reader :name, :required_features
      attr_accessor :metaparam

      { munge: :unsafe_munge, unmunge: :unsafe_unmunge, validate: :unsafe_validate }.each do |word, method|
        define_method(word) { |&block| define_method(method, &block) }
      end

      def initvars; end

      def value_collection
        @value_collection ||= ValueCollection.new
      end

      def newvalues(*names)
        value_collection.newvalues(*names)
      end

      def aliasvalue(name, other)
        value_collection.aliasvalue(name, other)
      end

      def defaultto(value = nil, &block)
        raise DevError, 'Either a default value or block must be provided' if value.nil? && !block

        define_method(:default, &(block || proc { value }))
      end

      def nodefault
        undef_method(:default) if method_defined?(:default)
      end

      def sensitive(value = nil, &block)
        define_method(:is_sensitive, &(block || proc { value }))
      end

      def isnamevar
        @isnamevar = @required = true
      end

      def isnamevar?
        @isnamevar
      end

      def isrequired
        @required = true
      end

      def required?
        @required
      end

      def required_features=(features)
        @required_features = [features].flatten.map { |feature| feature.to_s.downcase.to_sym }
      end

      def format_value_for_display(value)
        Pullet.display(value)
      end
    end
    extend Declaration

    # Validating and munging. A value that is still Deferred passes through untouched.
    module Checking
      def validate(value)
        unsafe_validate(value) unless Pullet.deferred?(value)
      rescue ArgumentError => e
        raise Error, e.to_s
      rescue Error, TypeError
        raise
      rescue StandardError => e
        raise DevError, "Validate method failed for class #{name}: #{e}"
      end

      def munge(value)
        Pullet.deferred?(value) ? value : unsafe_munge(value)
      rescue Error
        raise
      rescue StandardError => e
        raise DevError, "Munging failed for value #{value.inspect} in class #{name}: #{e}"
      end

      def unmunge(value)
        Pullet.deferred?(value) ? value : unsafe_unmunge(value)
      end

      def unsafe_validate(value)
        self.class.value_collection.validate(value)
      end

      def unsafe_munge(value)
        self.class.value_collection.munge(value)
      end

      def unsafe_unmunge(value)
        value
      end
    end
    include Checking

    attr_accessor :resource, :parent, :sensitive

    %i[name required? isnamevar?].each { |method| define_method(method) { self.class.send(method) } }
    %i[file line version provider].each { |method| define_method(method) { @resource.send(method) } }

    def initialize(options = {})
      @resource = options[:resource] or raise DevError, "No resource set for #{self.class.name}"
      self.value = options[:value] if options[:value]
      self.should = options[:should] if options[:should]
    end

    def value
      @value.nil? ? nil : unmunge(@value)
    end

    def value=(given)
      validate(given)
      @value = munge(given)
    end

    def metaparam?
      self.class.metaparam
    end

    def noop
      @resource.noop || false
    end

    def log(message)
      send_log(@resource[:loglevel], message)
    end

    def path
      "#{@resource.path}/#{name}"
    end

    def tags
      [*@resource.tags, name.to_s]
    end

    def format(template, *values)
      template % values.map { |value| @sensitive ? '[redacted]' : value.to_s }
    end

    def to_s
      name.to_s
    end

    # A parameter that is true or false, however that is spelled.
    class Boolean < Parameter
      def self.initvars
        newvalues(*Coercion.boolean_values)
      end

      def unsafe_munge(value)
        Coercion.boolean(value)
      end
    end

    # A parameter that is an absolute path or, after accept_arrays, a list of them.
    class Path < Parameter
      def self.accept_arrays(*answer)
        @accept_arrays = answer.all?
      end

      def self.arrays?
        @accept_arrays
      end

      def validate_path(paths)
        listed = paths.is_a?(Array)
        raise Error, "#{name} only accepts a single path, not an array of paths" if listed && !self.class.arrays?
        raise Error, "#{name} must be a fully qualified path" unless Array(paths).all? { |one| absolute_path?(one) }

        paths
      end

      def unsafe_validate(paths)
        validate_path(paths)
      end

      def unsafe_munge(paths)
        paths
      end
    end

    # Options for a package manager: words, and hashes of words.
    class PackageOptions < Parameter
      def unsafe_munge(options)
        (options.is_a?(Array) ? options : [options]).map do |option|
          next quote(option) if option.is_a?(String)
          raise Error, 'Expected either a string or hash of options' unless option.is_a?(Hash)

          option.to_h { |key, value| [quote(key), quote(value)] }
        end
      end

      def quote(word)
        word.include?(' ') ? "\"#{word.gsub('"') { '\"' }}\"" : word
      end
    end
  end
end
