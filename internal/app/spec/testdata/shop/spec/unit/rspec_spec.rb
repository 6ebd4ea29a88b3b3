# frozen_string_literal: true

require 'spec_helper'

RSpec::Matchers.define(:be_a_multiple_of) { |factor| match { |number| (number % factor).zero? } }

shared_examples 'a list' do |size|
  it { is_expected.to have_attributes(size: size) }
end

shared_context 'with a name' do
  let(:name) { 'shop' }
end

describe 'RSpec' do
  subject(:list) { [1, 2, 3] }

  let(:store) { double('store', size: 2) }

  context 'passed' do
    include_context 'with a name'
    before(:all) { @steps = [:all] }
    around { |example| (@steps += [:around]) && example.run }
    before { @steps += [:before] }

    it_behaves_like 'a list', 3
    it { expect(@steps).to eq(%i[all around before]) }
    it { expect(name).to start_with('s').and(end_with('x').or(end_with('p'))) }
    it { is_expected.to contain_exactly(3, 2, be < 2).and all(be_an(Integer)) }
    it { expect({ a: { b: 'text' } }).to match(a: a_hash_including(b: /ex/)) }
    it { expect { list << 4 }.to change { list.size }.from(3).to(4) }
    it { expect(9).to be_a_multiple_of(3) }
    it { expect([]).to be_empty }
    it { list.size.should == 3 }
    it { expect(store.size).to eq(2) }

    it 'counts calls' do
      expect(store).to receive(:put).with(1, kind_of(String)).twice.and_return(:a, :b)
      expect([store.put(1, 'x'), store.put(1, 'y')]).to eq(%i[a b])
    end

    it('is left out by the helper', :slow) { raise 'it was run' }
  end

  context 'failed' do
    it { is_expected.to include(4) }
    it { is_expected.not_to include(1, 4) }
    it { expect(1).to eql(1.0) }
    it { expect { list }.to raise_error(ArgumentError) }
    it { expect { raise 'one' }.to raise_error('two') }
    it { expect(10).to be_a_multiple_of(3) }
    it { expect(store).to receive(:put) }
    it { store.put }

    it 'is pending, and works' do
      pending 'later'
    end

    it 'rescues its own failure' do
      expect(1).to eq(2)
    rescue StandardError
      nil
    end

    context 'in a hook' do
      after { raise 'late' }

      it { is_expected.to include(1) }
    end
  end

  context 'pending' do
    it 'has no body'
    xit('is crossed out') { raise 'it was run' }
    it('skips itself') { skip }

    it 'is known to fail' do
      pending 'later'
      expect(1).to eq(2)
    end
  end
end
