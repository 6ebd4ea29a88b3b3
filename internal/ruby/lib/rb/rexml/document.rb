# frozen_string_literal: true

module REXML
  # A whole document.
  class Document < Element
    def initialize(source = nil, context = {})
      super('UNDEFINED', nil, Context.check(context))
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
      @children.unshift(XMLDecl.default) unless @children.first.is_a?(XMLDecl)
      @children.first
    end

    def version
      xml_decl.version
    end

    def encoding
      xml_decl.encoding
    end

    def add(child)
      return declare(child) if child.is_a?(XMLDecl)

      super
      raise 'attempted adding second root element to document' if elements.size > 1

      child
    end
    alias << add

    def write(output = $stdout, indent = nil, *rare)
      has_options = output.is_a?(Hash) && indent.nil?
      return write(output[:output], output[:indent], *output.except(:output, :indent).values) if has_options

      __refuse__('writing XML with the options transitive, ie_hack or encoding') if rare.any?
      super(output || $stdout, indent || -1)
    end

    def clone
      __refuse__('copying a REXML document')
    end

    private

    def declare(declaration)
      declaration.parent = self
      @children.shift if @children.first.is_a?(XMLDecl)
      @children.unshift(declaration)
      self
    end
  end
end
