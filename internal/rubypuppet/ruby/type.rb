# frozen_string_literal: true

require 'pullet/type/registry'
require 'pullet/type/attributes'
require 'pullet/type/providers'
require 'pullet/type/relations'
require 'pullet/type/values'
require 'pullet/type/state'

module Puppet
  # Each resource type is a subclass, and each resource an instance of that.
  class Type
    extend Util
    extend Util::Logging
    extend Util::Warnings
    extend Util::Docs
    extend Registry
    extend Declaring
    extend Attributes
    extend Providers
    extend Features
    extend Relations

    include Comparable
    include Util
    include Util::Errors
    include Util::Logging
    include Util::Tagging
    include Building
    include Values
    include State
    include Provided
    include Related

    class << self
      attr_reader :name
      attr_accessor :self_refresh

      def initvars
        @parameters = []
        @properties = []
        @paramhash = {}
        @validproperties = {}
        @doc = +''
      end

      def isomorphic?
        defined?(@isomorphic) ? @isomorphic : true
      end

      def validate(&block)
        define_method(:unsafe_validate, &block)
        define_method(:validate) do
          unsafe_validate if @parameters.each_value.none? { |attribute| Pullet.deferred?(attribute.value) }
        end
      end

      def apply_to
        @apply_to || :host
      end

      { apply_to_host: :host, apply_to_device: :device, apply_to_all: :both }.each do |word, target|
        define_method(word) { @apply_to = target }
      end

      def needs_ensure_retrieved
        true
      end

      def parameters_to_include
        []
      end
    end

    attr_accessor :file, :line, :catalog, :exported, :virtual
    attr_reader :original_parameters
    attr_writer :title, :noop

    { exported?: :exported, virtual?: :virtual }.each { |query, flag| define_method(query) { send(flag) == true } }

    def type
      self.class.name
    end

    def name
      self[:name]
    end

    def title
      @title ||= self[:name]
    end

    def ref
      @ref ||= "#{type.to_s.capitalize}[#{title}]"
    end

    def to_s
      ref
    end

    def inspect
      ref
    end

    def <=>(other)
      ref <=> other.ref if other.is_a?(Puppet::Type)
    end

    def path
      Pullet.path_of(self)
    end

    def version
      catalog ? catalog.version : 0
    end

    def log(message)
      send_log(self[:loglevel], message)
    end

    def tags=(names)
      tag(type, *names)
    end

    def appliable_to_host?
      self.class.apply_to != :device
    end
  end
end

require 'pullet/type/metaparameters'
