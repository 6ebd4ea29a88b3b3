# frozen_string_literal: true

module Puppet
  # A type, a title and plain attributes: a declaration, a reference, or what was read from the system.
  class Resource
    include Enumerable
    include Util::Tagging

    # Makes Resources, and reads references.
    module Making
      def type_and_title(type, title)
        type, title = type.ref if type.is_a?(Puppet::Type)
        type, title = split_reference(type || title) if type.nil? || title.nil?
        type = capitalized(type.is_a?(Class) ? type.name : type)
        [type, type == 'Class' ? capitalized(title) : title]
      end

      def indirection
        __refuse__('the method Puppet::Resource.indirection') unless Pullet.reads_host?
        require 'pullet/host/resources'
        Pullet::ResourceFinder.new
      end

      def from_attributes(type, attributes)
        given = attributes.to_h.transform_keys(&:to_sym)
        own = %i[catalog sensitive_parameters].to_h { |name| [name, given.delete(name)] }.compact
        new(type, given.delete(:title) || implied_title(type, given), own.merge(parameters: given))
      end

      private

      def implied_title(type, given)
        title = given[:name] || (given[type.key_attributes.first] if type.key_attributes.one?)
        title or raise Error, 'Title or name must be provided'
      end

      def split_reference(text)
        parts = /\A([^\[\]]+)\[(.+)\]\z/m.match(text.to_s)
        raise ArgumentError, "No title provided and #{text.inspect} is not a valid resource reference" unless parts

        parts.captures
      end

      def capitalized(name)
        name.to_s.delete_prefix('::').split('::').map(&:capitalize).join('::')
      end
    end
    extend Making

    attr_reader :type, :title, :parameters
    attr_accessor :file, :line, :catalog, :exported, :virtual, :environment, :sensitive_parameters

    %i[keys length empty? delete has_key? key? each].each do |method|
      define_method(method) { |*arguments, &block| @parameters.send(method, *arguments, &block) }
    end

    def initialize(type, title = nil, options = {})
      @resource_type = type if type.is_a?(Class)
      @type, @title = Resource.type_and_title(type, title)
      @parameters = {}
      @sensitive_parameters = []
      options.each { |option, value| send("#{option}=", value) }
    end

    def parameters=(given)
      given.each { |name, value| self[name] = value }
    end

    def [](name)
      @parameters[key_of(name)]
    end

    def []=(name, value)
      @parameters[key_of(name)] = value
    end

    def include?(name)
      @parameters.key?(key_of(name))
    end

    def resource_type
      @resource_type ||= Puppet::Type.type(@type)
    end

    def ref
      "#{@type}[#{@title}]"
    end
    alias to_s ref
    alias inspect ref
    alias to_ref ref
    alias exported? exported
    alias virtual? virtual

    def name
      "#{@type}/#{@title}"
    end

    def ==(other)
      other.is_a?(Resource) && ref == other.ref && @parameters == other.parameters
    end

    def resolve
      catalog&.resource(@type, @title)
    end

    def to_hash
      title_attributes.merge(@parameters)
    end

    def to_ral
      resource_type.new(self)
    end

    # Keeps what is worth showing of a resource's state.
    def prune_parameters(options = {})
      shown = resource_type.validproperties + resource_type.parameters_to_include + [*options[:parameters_to_include]]
      @parameters.select! do |name, value|
        shown.include?(name) && !['', [], {}, nil].include?(value) && (name == :ensure || value.to_s != 'absent')
      end
      self
    end

    private

    def key_of(name)
      name = name.to_s.downcase.to_sym
      keys = resource_type&.key_attributes if name == :name
      keys&.size == 1 ? keys.first : name
    end

    def title_attributes
      patterns = resource_type&.title_patterns or return { name: @title.to_s }
      Pullet.parse_title(patterns, @title.to_s) or
        raise Error, "No set of title patterns matched the title \"#{@title}\"."
    end
  end
end
