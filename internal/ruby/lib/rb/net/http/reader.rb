# frozen_string_literal: true

module Net
  class HTTPBadResponse < StandardError; end

  # Takes apart what a server sends. Like Ruby's client, it forgives much.
  class HTTPReader
    STATUS_LINE = %r{\AHTTP(?:/(\d+\.\d+))?\s+(\d{3})(?:\s+(.*))?\z}i.freeze
    PIECE = 16_384

    def initialize(socket)
      @socket = socket
    end

    # Gives the version, the code and the reason.
    def status
      line = next_line
      STATUS_LINE.match(line)&.captures or raise HTTPBadResponse, "wrong status line: #{line.dump}"
    end

    # Gives the names and values of the headers, in their order.
    def fields
      pairs = []
      until (line = @socket.gets.to_s.rstrip).empty?
        next unfold(pairs.last, line) if line.start_with?(' ', "\t") && pairs.any?

        pairs << line.strip.split(/\s*:\s*/, 2)
        raise HTTPBadResponse, 'wrong header line format' if pairs.last.size < 2
      end
      pairs
    end

    # Yields the pieces of the body that follows these headers.
    def each_piece(headers, &block)
      return each_chunk(&block) if headers['transfer-encoding']&.match?(/(?<![-\w])chunked(?![-\w])/i)

      __refuse__('a range with no length') if headers.key?('content-range') && !headers.content_length
      take(headers.content_length || Float::INFINITY, &block)
    end

    private

    def next_line
      line = @socket.gets
      line&.end_with?("\n") ? line.chomp : raise(EOFError, 'end of file reached')
    end

    def unfold(pair, line)
      pair[1] = "#{pair[1]} #{line.strip}".lstrip.b
    end

    # Yields so many bytes, or fewer if the input ends, and reports whether they all came.
    def take(left)
      while left.positive? && !@socket.eof?
        piece = @socket.readpartial([left, PIECE].min)
        left -= piece.bytesize
        yield piece
      end
      left.zero?
    end

    def each_chunk(&block)
      while (size = chunk_size).positive?
        is_whole = take(size, &block) && take(2) { nil }
        raise EOFError, 'end of file reached' unless is_whole
      end
      nil until next_line.empty?
    end

    def chunk_size
      line = next_line
      line[/\h+/]&.hex or raise HTTPBadResponse, "wrong chunk size line: #{line}"
    end
  end

  # What stands for a body that went to a block.
  class ReadAdapter
    def initialize(block)
      @block = block
    end

    def <<(piece)
      @block.call(piece)
    end

    def inspect
      "#<#{self.class}>"
    end
  end
end
