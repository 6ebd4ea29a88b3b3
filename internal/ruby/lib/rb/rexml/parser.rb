# frozen_string_literal: true

module REXML
  # Builds a document from its text. It expands no entity that a document declares, and reads no other file.
  class Parser
    NAME = /[[:alpha:]_][-[:alnum:]_.]*(?::[[:alpha:]_][-[:alnum:]_.]*)?/.freeze
    PAIR = /\s*(#{NAME})\s*=\s*(?:"([^"<]*)"|'([^'<]*)')/.freeze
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

    def checked
      yield
    rescue RuntimeError => e
      complain(e.message)
    end

    # Spaces at the top are dropped once there is a document type or a root.
    def read_text
      text = @scanner.matched
      complain('Malformed XML: Content outside the root element') if top? && text.match?(/\S/)
      checked { Text.new(text, true, @parent, true) } unless top? && (@document.root || @document.doctype)
    end

    def read_open
      complain('Malformed XML: Extra tag at the end of the document') if top? && @document.root
      element = Element.new(@scanner[1], @parent, @parent.context)
      read_attribute(element) while @scanner.scan(PAIR)
      complain("malformed XML: the tag #{element.expanded_name} does not end") unless @scanner.scan(%r{\s*(/)?>})
      @parent = element unless @scanner[1]
      check_prefixes(element)
    end

    def check_prefixes(element)
      used = [element, *element.attributes.to_a].map(&:prefix) - ['', 'xml', 'xmlns']
      unknown = used.find { |prefix| !element.namespace(prefix) }
      complain("Undefined prefix #{unknown} found", UndefinedNamespaceException) if unknown
    end

    def read_attribute(element)
      name = @scanner[1]
      is_repeated = element.attributes.to_a.any? { |old| old.expanded_name == name }
      complain("Duplicate attribute #{name.inspect}") if is_repeated
      checked { element.attributes << Attribute.new(name, @scanner[2] || @scanner[3]) }
    end

    def read_close
      name = @scanner[1]
      complain("Missing end tag for '#{@parent.expanded_name}' (got '#{name}')") if name != @parent.expanded_name
      @parent = @parent.parent
    end

    def read_comment
      complain('Malformed comment') if @scanner[1].match?(/--|-\z/)
      Comment.new(@scanner[1], @parent)
    end

    def read_cdata
      CData.new(@scanner[1], true, @parent)
    end

    def read_instruction
      @scanner[1] == 'xml' ? read_declaration : @parent.add(Instruction.new(@scanner[1], @scanner[2]))
    end

    def read_declaration
      fields = @scanner[2].to_s.scan(PAIR).to_h { |name, *values| [name, values.join] }
      @parent.add(XMLDecl.new(*fields.values_at('version', 'encoding', 'standalone')))
      @document.xml_decl.__send__(:check, @scanner.string)
    end

    def read_doctype
      __refuse__('an XML document type with declarations of its own') if @scanner.matched.include?('[')
      @parent.add(DocType.new(@scanner.matched))
    end
  end
end
