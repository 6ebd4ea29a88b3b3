# frozen_string_literal: true

module REXML
  # Builds a document from its text. It expands no entity that a document declares, and reads no other file.
  class Parser
    NAME = /[[:alpha:]_][-[:alnum:]_.]*(?::[[:alpha:]_][-[:alnum:]_.]*)?/.freeze
    PAIR = /\s+(#{NAME})\s*=\s*(?:"([^"<]*)"|'([^'<]*)')/.freeze
    RULES = {
      text: /[^<]+/, close: %r{</(#{NAME})\s*>}, open: /<(#{NAME})/, comment: /<!--(.*?)-->/m,
      cdata: /<!\[CDATA\[(.*?)\]\]>/m, instruction: /<\?(#{NAME})(\s.*?)?\?>/m, doctype: /<!DOCTYPE\s[^>]*>/
    }.freeze

    def initialize(text, document)
      text = text.dup.force_encoding('UTF-8').delete_prefix("\uFEFF")
      __refuse__('XML that is not in UTF-8') unless text.valid_encoding?
      @scanner = StringScanner.new(text)
      @document = @parent = document
    end

    def parse
      until @scanner.eos?
        rule, = RULES.find { |_, pattern| @scanner.scan(pattern) }
        rule ? send("read_#{rule}") : complain("malformed XML at #{@scanner.rest[0, 40].inspect}")
      end
      complain("No close tag for #{@parent.expanded_name}") unless top?
    end

    private

    def top?
      @parent.equal?(@document)
    end

    def complain(problem, kind = ParseException)
      raise kind, "#{problem}\nLine: #{@scanner.string.byteslice(0, @scanner.pos).count("\n") + 1}"
    end

    def checked(text)
      complain("Illegal character \"&\" in raw string #{text.inspect}") if text.match?(/&(?!#?\w+;)/)
      text
    end

    def read_text
      text = @scanner.matched
      complain('Malformed XML: Content outside the root element') if top? && text.match?(/\S/)
      Text.new(checked(text), true, @parent, true) unless top? && @document.root
    end

    def read_open
      complain('Malformed XML: Extra tag at the end of the document') if top? && @document.root
      element = Element.new(@scanner[1], @parent)
      read_attribute(element) while @scanner.scan(PAIR)
      complain("malformed XML: the tag #{element.expanded_name} does not end") unless @scanner.scan(%r{\s*(/)?>})
      @parent = element unless @scanner[1]
      check_prefix(element)
    end

    def check_prefix(element)
      return if element.namespace || element.prefix == 'xml'

      complain("Undefined prefix #{element.prefix} found", UndefinedNamespaceException)
    end

    def read_attribute(element)
      complain("Duplicate attribute #{@scanner[1].inspect}") if element.attributes.key?(@scanner[1])
      element.attributes << Attribute.new(@scanner[1], checked(@scanner[2] || @scanner[3]))
    end

    def read_close
      name = @scanner[1]
      complain("Missing end tag for '#{@parent.expanded_name}' (got '#{name}')") if name != @parent.expanded_name
      @parent = @parent.parent
    end

    def read_comment
      Comment.new(@scanner[1], @parent)
    end

    def read_cdata
      CData.new(@scanner[1], true, @parent)
    end

    def read_instruction
      return @parent.add(Instruction.new(@scanner[1], @scanner[2])) unless @scanner[1] == 'xml'

      fields = @scanner[2].to_s.scan(PAIR).to_h { |name, *values| [name, values.join] }
      @parent.add(XMLDecl.new(*fields.values_at('version', 'encoding', 'standalone')))
    end

    def read_doctype
      __refuse__('an XML document type with declarations of its own') if @scanner.matched.include?('[')
      @parent.add(DocType.new(@scanner.matched))
    end
  end
end
