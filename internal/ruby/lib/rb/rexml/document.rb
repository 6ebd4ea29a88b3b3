# frozen_string_literal: true

module REXML
  # A whole document.
  class Document < Element
    def initialize(source = nil, context = {})
      unknown = context.keys - [:attribute_quote]
      __refuse__("the option #{unknown.first.inspect} of a REXML document") if unknown.any?
      super('UNDEFINED', nil, context)
      Parser.new(source.respond_to?(:read) ? source.read : source.to_str, self).parse if source
    end

    def node_type
      :document
    end

    def name
      ''
    end
    alias expanded_name name

    def document
      self
    end

    def root
      elements[1]
    end

    def doctype
      children.grep(DocType).first
    end

    def xml_decl
      children.grep(XMLDecl).first || XMLDecl.new
    end

    def version
      xml_decl.version
    end

    def encoding
      xml_decl.encoding
    end

    def add(child)
      raise 'attempted adding second root element to document' if child.is_a?(Element) && root
      return super unless child.is_a?(XMLDecl)

      xml_decl.remove
      unshift(child)
    end
    alias << add

    def write(output = $stdout, indent = -1)
      output.instance_of?(Hash) ? super(output.fetch(:output, $stdout), output.fetch(:indent, -1)) : super
    end
  end
end
